"""perceptron assign"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from perceptron_lab.cli.options import TraceOptions
from perceptron_lab.cli.output import emit, note
from perceptron_lab.cli.quiz import Shape, exercise_settings
from perceptron_lab.writing.document import count, listing


def assign(
    roster: Annotated[str, Parameter(help="A CSV or xlsx class list, or one name a line.")],
    /,
    *,
    secret: Annotated[
        str,
        Parameter(
            env_var="PERCEPTRON_SECRET",
            help="A phrase that students cannot guess. Use a new one for each assignment.",
        ),
    ],
    output: Annotated[
        Path, Parameter(alias="-o", help="A new folder, or an earlier one to add students to.")
    ],
    title: Annotated[str, Parameter(help="The heading of each sheet.")] = "Exercise",
    shape: Shape = Shape(),
    options: TraceOptions = TraceOptions(),
) -> None:
    """Write a different exercise for each student on a roster, and the keys."""
    from perceptron_lab.tracing.quiz import assigning

    settings = exercise_settings(shape, options)
    if options.seed:
        settings["seed"] = options.seed
    assigned = assigning.assign(roster, secret, output, title=title, **settings)
    labels = [each.student.label for each in assigned]
    if twins := [each.student.label for each in assigned if each.student.namesake > 1]:
        note(f"A repeated name with no ID is taken for another student: {listing(twins)}.")
    emit(
        [
            f"Set for {count(len(assigned), 'student')}: {listing(labels, 3)}.",
            f"Hand out from {output / 'sheets'}, and keep {output / 'keys'} to yourself.",
        ]
    )
