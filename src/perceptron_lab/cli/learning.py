"""The options of the three learners, and the settings that they stand for."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from perceptron_lab.cli.options import Words
from perceptron_lab.errors import InputError

_PERCEPTRON = Group("--model perceptron", sort_key=2)
_KERNEL = Group("--model kernel", sort_key=3)
_MLP = Group("--model mlp", sort_key=4)
_OPTION_OF = {"max_iter": "epochs", "eta0": "rate", "fit_intercept": "no-bias", "n_jobs": "jobs"}


@Parameter(name="*", group=Group("The learner", sort_key=1))
@dataclass(kw_only=True)
class Learning:
    """None leaves a setting to the learner."""

    model: Annotated[Literal["perceptron", "kernel", "mlp"], Parameter(help="Which learner.")] = (
        "perceptron"
    )
    max_iter: Annotated[int | None, Parameter(name="--epochs", help="The most passes to make.")] = (
        None
    )
    eta0: Annotated[float | None, Parameter(name="--rate", help="The learning rate.")] = None
    keep: Annotated[
        Literal["auto", "last", "average", "pocket", "voted"] | None,
        Parameter(help="Which weights; by default the last if converged, else the average."),
    ] = None
    stop: Annotated[
        Literal["auto", "converged", "never"],
        Parameter(help="When; auto is at a clean epoch or a plateau."),
    ] = "auto"
    scale: Annotated[bool, Parameter(negative="--no-scale", help="Scale the columns.")] = True
    shuffle: Annotated[bool, Parameter(negative="--no-shuffle", help="Shuffle the rows.")] = True
    random_state: Annotated[
        int, Parameter(name="--seed", help="Seeds the order and the split.")
    ] = 0

    tie: Annotated[
        Literal["mistake", "positive", "negative"] | None,
        Parameter(group=_PERCEPTRON, help="What a score of exactly 0 is; a mistake by default."),
    ] = None
    margin: Annotated[
        float | None,
        Parameter(group=_PERCEPTRON, help="Also update while y·score is at most this."),
    ] = None
    multiclass: Annotated[
        Literal["ovr", "argmax"] | None,
        Parameter(
            group=_PERCEPTRON, help="Each class against the rest (the default), or all together."
        ),
    ] = None
    init: Annotated[
        Literal["zeros", "random"] | None,
        Parameter(group=_PERCEPTRON, help="The starting weights."),
    ] = None
    class_weight: Annotated[Words | None, Parameter(help="balanced, or CLASS=WEIGHT for each.")] = (
        None
    )
    fit_intercept: Annotated[
        bool | None,
        Parameter(group=_PERCEPTRON, name="--bias", negative="--no-bias", help="Learn a bias."),
    ] = None
    n_jobs: Annotated[
        int | None, Parameter(group=_PERCEPTRON, name="--jobs", help="The most threads for a fit.")
    ] = None

    kernel: Annotated[
        Literal["poly", "rbf"] | None, Parameter(group=_KERNEL, help="poly by default.")
    ] = None
    degree: Annotated[int | None, Parameter(group=_KERNEL, help="Of poly; 4 by default.")] = None
    gamma: Annotated[float | None, Parameter(group=_KERNEL, help="Larger fits more closely.")] = (
        None
    )
    coef0: Annotated[
        float | None, Parameter(group=_KERNEL, help="The constant in poly; 1 by default.")
    ] = None

    hidden: Annotated[
        str | None, Parameter(group=_MLP, help="Layer sizes, as 8,4; 0 for none; 16 by default.")
    ] = None
    activation: Annotated[
        str | None, Parameter(group=_MLP, help="tanh (the default), sigmoid or relu.")
    ] = None
    solver: Annotated[
        Literal["adam", "sgd"] | None, Parameter(group=_MLP, help="adam by default.")
    ] = None
    loss: Annotated[
        Literal["cross-entropy", "squared"] | None,
        Parameter(group=_MLP, help="cross-entropy by default."),
    ] = None
    batch_size: Annotated[int | None, Parameter(group=_MLP, help="200 by default.")] = None
    momentum: Annotated[float | None, Parameter(group=_MLP, help="Of sgd; 0.9 by default.")] = None
    l1: Annotated[float | None, Parameter(group=_MLP, name="--l1", help="A penalty on Σ|w|.")] = (
        None
    )
    l2: Annotated[float | None, Parameter(group=_MLP, name="--l2", help="A penalty on Σw²/2.")] = (
        None
    )
    restarts: Annotated[int | None, Parameter(group=_MLP, help="New starts to try if stuck.")] = (
        None
    )


def settings_of(learning: Learning) -> Any:
    """Checked, but without the class weights, which need the classes."""
    from perceptron_lab.training.settings import KernelSettings, NetworkSettings, Settings, check

    chosen = {name: value for name, value in vars(learning).items() if value is not None}
    model = chosen.pop("model")
    kind: Any = {"perceptron": Settings, "kernel": KernelSettings, "mlp": NetworkSettings}[model]
    if model == "mlp" and "eta0" in chosen:
        chosen["learning_rate"] = chosen.pop("eta0")
    for name in chosen.keys() - kind._fields:
        option = _OPTION_OF.get(name, name.replace("_", "-"))
        raise InputError(f"--{option} does not apply to --model {model}.")
    if text := chosen.get("hidden"):
        if not re.fullmatch(r"\d{1,9}(, ?\d{1,9})*", text):
            raise InputError(f"--hidden takes sizes such as 8 or 8,4; not {text!r}.")
        chosen["hidden"] = () if text == "0" else tuple(map(int, text.split(",")))
    chosen.pop("class_weight", None)
    check(settings := kind(**chosen))
    return settings


def class_weights(given: list[str], classes: list[str]) -> Any:
    from perceptron_lab.data.columns.categories import ABSENT, look_up

    if given == ["balanced"]:
        return "balanced"
    names, _, weights = zip(*(item.rpartition("=") for item in given), strict=True)
    codes = look_up(names, classes).tolist()
    try:
        if ABSENT not in codes:
            return dict(zip(codes, map(float, weights), strict=True))
    except ValueError:
        pass
    raise InputError(f"--class-weight takes balanced, or a class and a number, as {classes[0]}=2.")
