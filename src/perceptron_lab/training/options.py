"""The options of `train`, from the command line or from Python, sorted by what they govern."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from perceptron_lab.data.columns.categories import ABSENT, look_up
from perceptron_lab.data.columns.schema import ColumnOptions
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError
from perceptron_lab.learners.settings import (
    AnySettings,
    KernelSettings,
    NetworkSettings,
    Settings,
    check,
)
from perceptron_lab.training.split import check_share

LEARNERS: dict[str, type[AnySettings]] = {
    "perceptron": Settings,
    "kernel": KernelSettings,
    "mlp": NetworkSettings,
}
# The command's names for the estimators' parameters.
_PARAMETER_OF = {
    "epochs": "max_iter",
    "rate": "eta0",
    "seed": "random_state",
    "jobs": "n_jobs",
    "bias": "fit_intercept",
}
_OPTION_OF = {parameter: option for option, parameter in _PARAMETER_OF.items()}
_LISTS = ("ignore", "numeric", "categorical", "text", "features", "missing")


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    settings: AnySettings
    """Checked, but without the class weights, which need the classes."""
    reading: ReadOptions
    columns: ColumnOptions
    class_weight: str | Sequence[str] | Mapping[Any, float] | None = None
    features: Sequence[str] = ()
    holdout: float = 0.2
    stream: bool | None = None
    checkpoint: Path | None = None
    scratch: Path | None = None
    scheduler: str | None = None

    @classmethod
    def of(cls, model: str = "perceptron", **options: Any) -> "TrainOptions":
        """None leaves an option at its default."""
        given = {name: _tidied(name, value) for name, value in options.items() if value is not None}

        def take(kind: type) -> dict[str, Any]:
            names = {field.name for field in fields(kind)} - {"settings", "reading", "columns"}
            return {name: given.pop(name) for name in names & given.keys()}

        reading, columns = ReadOptions(**take(ReadOptions)), ColumnOptions(**take(ColumnOptions))
        own = take(cls)
        chosen = cls(settings=_settings(model, given), reading=reading, columns=columns, **own)
        check_share(chosen.holdout)
        check(chosen.settings, resumable=bool(chosen.checkpoint))
        if chosen.checkpoint and chosen.stream is False:
            raise InputError("--checkpoint needs streaming. Leave out --no-stream.")
        if chosen.scheduler is not None and chosen.checkpoint:
            raise InputError("--checkpoint does not work with --scheduler. Leave one of them out.")
        return chosen

    def choices(self) -> "TrainOptions":
        """These options, less those that cannot change the model."""
        settings = self.settings
        if isinstance(settings, Settings):
            settings = settings._replace(n_jobs=None)
        return replace(self, settings=settings, stream=None, checkpoint=None, scratch=None)

    def settings_for(self, classes: list[str]) -> AnySettings:
        if not (given := self.class_weight):
            return self.settings
        return self.settings._replace(class_weight=_class_weights(given, classes))


def _tidied(name: str, value: Any) -> Any:
    """Python may give one column for a list of them, or a number where the command has text."""
    if name in _LISTS:
        return list(map(str, [value] if isinstance(value, str | int | float) else value))
    if name in ("label", "positive", "sheet"):
        return str(value)
    return Path(value) if name in ("checkpoint", "scratch") else value


def _settings(model: str, given: dict[str, Any]) -> AnySettings:
    if model not in LEARNERS:
        raise InputError(f"model must be one of {', '.join(map(repr, LEARNERS))}, not {model!r}.")
    chosen = {_PARAMETER_OF.get(name, name): value for name, value in given.items()}
    if len(chosen) < len(given):
        twice = next(name for name in given if _PARAMETER_OF.get(name) in given)
        raise InputError(f"{twice} and {_PARAMETER_OF[twice]} are one option. Give one of them.")
    if model == "mlp" and "eta0" in chosen:
        chosen["learning_rate"] = chosen.pop("eta0")
    for name in chosen:
        if name not in LEARNERS[model]._fields:
            raise _unknown(name, model)
    if "hidden" in chosen:
        chosen["hidden"] = _layer_sizes(chosen["hidden"])
    return LEARNERS[model](**chosen)


def _unknown(name: str, model: str) -> InputError:
    parameters = [parameter for kind in LEARNERS.values() for parameter in kind._fields]
    if name in parameters:
        option = _OPTION_OF.get(name, name).replace("bias", "no-bias").replace("_", "-")
        return InputError(f"--{option} does not apply to --model {model}.")
    others = [f.name for kind in (ReadOptions, ColumnOptions, TrainOptions) for f in fields(kind)]
    close = get_close_matches(name, [*_PARAMETER_OF, *parameters, *others], n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return InputError(f"train has no option {name!r}.{hint}")


def _layer_sizes(hidden: Any) -> Any:
    if not isinstance(hidden, str | int):
        return hidden
    if not re.fullmatch(r"\d{1,9}(, ?\d{1,9})*", text := str(hidden)):
        raise InputError(f"--hidden takes sizes such as 8 or 8,4; not {hidden!r}.")
    return () if text == "0" else tuple(map(int, text.split(",")))


def _class_weights(
    given: str | Sequence[str] | Mapping[Any, float], classes: list[str]
) -> str | dict[int, float]:
    """By class number."""
    items = [given] if isinstance(given, str) else given
    if items == ["balanced"]:
        return "balanced"
    if isinstance(items, Mapping):
        items = [f"{name}={weight}" for name, weight in items.items()]
    names, _, weights = zip(*(item.rpartition("=") for item in items), strict=True)
    codes = look_up(names, classes).tolist()
    try:
        if ABSENT not in codes:
            return dict(zip(codes, map(float, weights), strict=True))
    except ValueError:
        pass
    raise InputError(f"--class-weight takes balanced, or a class and a number, as {classes[0]}=2.")
