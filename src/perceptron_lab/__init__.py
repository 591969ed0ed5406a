"""Train a perceptron, watch it learn, and prove when it cannot."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from perceptron_lab import figures as plot  # noqa: F401
    from perceptron_lab.errors import InputError as InputError
    from perceptron_lab.estimators.features import Features as Features
    from perceptron_lab.estimators.kernel_perceptron import KernelPerceptron as KernelPerceptron
    from perceptron_lab.estimators.mlp import MLP as MLP
    from perceptron_lab.estimators.perceptron import Perceptron as Perceptron
    from perceptron_lab.estimators.persistence import load as load
    from perceptron_lab.estimators.persistence import save as save
    from perceptron_lab.networks.network import Network as Network
    from perceptron_lab.networks.network import compose as compose
    from perceptron_lab.networks.synthesis import synthesize as synthesize
    from perceptron_lab.playground.widget import Playground as Playground
    from perceptron_lab.proofs.certificates import verify as verify
    from perceptron_lab.proofs.logistic.separation import separation as separation
    from perceptron_lab.proofs.proof import separability as separability
    from perceptron_lab.rules.geometry import Boundary as Boundary
    from perceptron_lab.tracing.quiz.assigning import assign as assign
    from perceptron_lab.tracing.quiz.grading import grade as grade
    from perceptron_lab.tracing.quiz.handout import Quiz as Quiz
    from perceptron_lab.tracing.quiz.handout import quiz as quiz
    from perceptron_lab.tracing.running import trace as trace
    from perceptron_lab.training.solve import solve as solve
    from perceptron_lab.training.train import train as train

__version__ = "0.3.0"

# Names load on first use: scikit-learn alone takes over a second to import.
_HOMES = {
    "Boundary": "rules.geometry",
    "InputError": "errors",
    "trace": "tracing.running",
    "quiz": "tracing.quiz.handout",
    "Quiz": "tracing.quiz.handout",
    "assign": "tracing.quiz.assigning",
    "grade": "tracing.quiz.grading",
    "separability": "proofs.proof",
    "separation": "proofs.logistic.separation",
    "verify": "proofs.certificates",
    "MLP": "estimators.mlp",
    "KernelPerceptron": "estimators.kernel_perceptron",
    "Features": "estimators.features",
    "Network": "networks.network",
    "compose": "networks.network",
    "synthesize": "networks.synthesis",
    "train": "training.train",
    "solve": "training.solve",
    "Playground": "playground.widget",
    "load": "estimators.persistence",
    "save": "estimators.persistence",
    "Perceptron": "estimators.perceptron",
}
__all__ = [name for name in _HOMES if name != "Playground"]  # which needs an extra


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module(f"{__name__}.figures")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    # help() loads every name listed here, so one that would fail is left out.
    return sorted({*globals(), *(_HOMES if find_spec("anywidget") else __all__), "plot"})
