"""How many output units a set of classes takes."""


def unit_count(n_classes: int) -> int:
    """Two classes share one unit, which stands for the second; more get a unit each."""
    return n_classes if n_classes > 2 else 1
