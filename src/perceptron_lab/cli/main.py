"""The entry point. A command's module loads only when it is run."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from perceptron_lab import __version__
from perceptron_lab.cli.output import note
from perceptron_lab.errors import InputError

COMMANDS = (
    "solve",
    "train",
    "predict",
    "export",
    "trace",
    "quiz",
    "prove",
    "verify",
    "gate",
    "plot",
    "play",
)


def run() -> None:
    """The whole process."""
    # Most objects come from imports and never die, so hunting them, above all at exit, is waste.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    app = App(
        name="perceptron",
        help="Train a perceptron, watch it learn, and prove when it cannot.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
    )
    for place, name in enumerate(COMMANDS):
        app.command(f"perceptron_lab.cli.{name}:{name}", name=name, sort_key=place)
    try:
        status = app(
            arguments, print_error=False, exit_on_error=False, result_action="return_value"
        )
        sys.stdout.flush()
    except (InputError, CycloptsError) as error:
        note(f"error: {error}")
        return 2
    except MemoryError:
        note("error: there is not enough memory for this input.")
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python would complain again at exit about the output that it could not write.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141
        note(f"error: {error}")
        return 2
    return int(status or 0)
