"""A seeded shuffle that runs inside a kernel."""

from numba import uint64

from perceptron_lab.compiled.jit import inlined, kernel
from perceptron_lab.compiled.rows import Array


@inlined
def shuffle(order: Array, seed: int, epoch: int) -> None:
    """Fisher-Yates, in place, drawing from SplitMix64 (Steele, Lea and Flood, 2014)."""
    state = _mix(_mix(uint64(seed)) + uint64(epoch))
    for size in range(len(order), 1, -1):
        state += uint64(0x9E3779B97F4A7C15)
        pick = ((_mix(state) >> uint64(32)) * uint64(size)) >> uint64(32)
        last = uint64(size - 1)
        order[last], order[pick] = order[pick], order[last]


@kernel
def reshuffle(order: Array, seed: int, epoch: int) -> None:
    """The same shuffle, for Python to call."""
    shuffle(order, seed, epoch)


@inlined
def _mix(bits: int) -> int:
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))  # type: ignore[no-any-return]
