"""perceptron grade"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from perceptron_lab.cli.output import emit, note


def grade(
    folder: Annotated[Path, Parameter(help="The folder that assign wrote.")],
    returns: Annotated[Path, Parameter(help="A folder of the students' CSV and xlsx files.")],
    /,
    *,
    output: Annotated[
        Path | None, Parameter(alias="-o", help="Write here; by default, in FOLDER/marks.")
    ] = None,
) -> None:
    """Mark a folder of returns, and write a gradebook and feedback."""
    from perceptron_lab.tracing.quiz import grading

    output = output or folder / "marks"
    emit([str(grading.grade(folder, returns, output))])
    note(f"Wrote gradebook.csv, summary.txt and feedback in {output}.")
