"""The entry point. A command's module loads only when it is run."""

import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from perceptron_lab import __version__
from perceptron_lab.cli.output import discard, note
from perceptron_lab.errors import InputError

if TYPE_CHECKING:
    from cyclopts import App

COMMANDS = {
    "solve": "Find out whether the data needs a line, new features or a hidden layer.",
    "train": "Train on a table, report how it went, and save the model.",
    "predict": "Print a model's prediction for each row of a table, in order, as CSV.",
    "export": "Write a model as a dependency-free Python file, or as ONNX.",
    "trace": "Show every step of the learning rule, in exact numbers.",
    "quiz": "Make exercises with an answer key, or mark a student's table.",
    "assign": "Write a different exercise for each student on a roster, and the keys.",
    "grade": "Mark a folder of returns, and write a gradebook and feedback.",
    "prove": "Prove whether a line separates the classes.",
    "verify": "Check a certificate against the data.",
    "gate": "Build the smallest network of step units for a logical function.",
    "backprop": "Work through one step of backpropagation on one example.",
    "plot": "Draw a boundary, a run, a proof or a network.",
    "play": "Open the playground, or write it out for a class.",
}
_RATE_NAMES = ("--lr", "--eta", "--alpha", "--learning-rate", "--learning_rate")


def run() -> None:
    """The whole process."""
    if sys.getfilesystemencoding() == "ascii":
        # Arguments and file names with accents need UTF-8 mode, which only a new process can enter.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Most objects come from imports and never die, so hunting them, above all at exit, is waste.
    gc.set_threshold(200_000)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed; print would send the notes among the results
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    status = main(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _dispatch(arguments)
        sys.stdout.flush()
    except InputError as error:
        note(f"error: {error}")
        return 2
    except MemoryError:
        note("error: there is not enough memory for this input.")
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            return 141
        note(f"error: {error}")
        return 2
    return status


def _dispatch(arguments: Sequence[str]) -> int:
    # Imported here so that even an early Ctrl-C ends quietly.
    from cyclopts import App, CycloptsError, Parameter

    app = App(
        name="perceptron",
        help="Train a perceptron, watch it learn, and prove when it cannot.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
    )
    for place, (name, summary) in enumerate(COMMANDS.items()):
        brief = None if name in arguments[:1] else summary  # once loaded, it has a fuller one
        app.command(f"perceptron_lab.cli.{name}:{name}", name=name, help=brief, sort_key=place)
    if arguments and arguments[0] in COMMANDS:
        _point_to_options(arguments, app)
    try:
        status = app(
            arguments, print_error=False, exit_on_error=False, result_action="return_value"
        )
    except CycloptsError as error:
        raise InputError(str(error)) from None
    return int(status or 0)


def _point_to_options(arguments: Sequence[str], app: "App") -> None:
    """Other books' names for our options, which no likeness of spelling would suggest."""

    def takes(option: str) -> bool:
        known = app[arguments[0]].assemble_argument_collection()
        return any(option in argument.names for argument in known)

    for argument, following in zip(arguments, [*arguments[1:], ""], strict=True):
        name, _, value = argument.partition("=")
        if name in _RATE_NAMES and takes("--rate") and not takes(name):
            raise InputError(f"Unknown option: {name}. The learning rate is --rate.")
        value = value or following
        # Four or more bits after the flag are a truth table.
        if name == "--bias" and re.fullmatch(r"(?![01]{4})[-+−]?[\d./]*\d", value):
            for option in ("--b0", "--biases"):
                if takes(option):
                    raise InputError(
                        f"--bias takes no value. For a starting bias, give {option} {value}."
                    )
