"""Train a perceptron, watch it learn, and prove when it cannot."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from perceptron_lab.errors import InputError as InputError
    from perceptron_lab.estimators.perceptron import Perceptron as Perceptron
    from perceptron_lab.estimators.persistence import load as load
    from perceptron_lab.estimators.persistence import save as save
    from perceptron_lab.proofs.questions import separability as separability
    from perceptron_lab.proofs.verifying import verify as verify
    from perceptron_lab.rules.geometry import Boundary as Boundary
    from perceptron_lab.tracing.running import trace as trace

__version__ = "0.1.0"

# Names load on first use: scikit-learn alone takes over a second to import.
_HOMES = {
    "Boundary": "rules.geometry",
    "InputError": "errors",
    "trace": "tracing.running",
    "separability": "proofs.questions",
    "verify": "proofs.verifying",
    "load": "estimators.persistence",
    "save": "estimators.persistence",
    "Perceptron": "estimators.perceptron",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
