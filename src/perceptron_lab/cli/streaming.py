"""When `train` and `predict` stream."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from perceptron_lab.data.readers.files import files_of, would_not_fit
from perceptron_lab.errors import InputError

Stream = Annotated[
    bool | None,
    Parameter(
        negative="--no-stream",
        help="Read in chunks; by default for a folder, a glob or a file too large for memory.",
    ),
]


@Parameter(name="*", group=Group("Data larger than memory", sort_key=10))
@dataclass(kw_only=True)
class Streaming:
    stream: Stream = None
    checkpoint: Annotated[
        Path | None, Parameter(help="Stream, save here after each epoch, and resume from here.")
    ] = None
    scratch: Annotated[Path | None, Parameter(help="The folder for scratch files.")] = None


def streamed_files(data: str, stream: bool | None, checkpoint: Path | None = None) -> list[str]:
    """The files to stream; none if DATA is to be read whole."""
    from perceptron_lab.data import builtin

    files = [] if builtin.is_meant(data) else files_of(data)
    several = bool(files) and files != [data]
    if stream is False:
        if checkpoint or several:
            needy = "--checkpoint" if checkpoint else "A folder or a glob"
            raise InputError(f"{needy} needs streaming. Leave out --no-stream.")
        return []
    if (stream or checkpoint) and not files:
        raise InputError(f"Streaming needs a file, a folder or a glob, and {data} is none.")
    return files if stream or checkpoint or several or any(map(would_not_fit, files)) else []


def check_streamable(settings: Any, plot: Path | None) -> None:
    from perceptron_lab.training.settings import Settings

    if not isinstance(settings, Settings):
        obstacle = "any --model but perceptron"
    elif settings.keep == "pocket":
        obstacle = "--keep pocket"
    elif plot:
        obstacle = "--plot"
    else:
        return
    raise InputError(
        f"This data is streamed, which does not work with {obstacle}. "
        "Leave that out, or give --no-stream and one file that fits in memory."
    )
