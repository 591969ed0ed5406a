"""perceptron verify"""

import json as json_text
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import Parameter

from perceptron_lab.cli.options import Columns, Data, Reading
from perceptron_lab.cli.output import emit
from perceptron_lab.errors import InputError
from perceptron_lab.writing.document import Paragraph, count, listing
from perceptron_lab.writing.formats import write

Options = TypeVar("Options", Reading, Columns)
REJECTED = 1  # the exit status
_KINDS = {"header": bool, "day_first": bool, "first_year": int, "skip": int}


def verify(
    data: Data,
    certificate: Annotated[Path, Parameter(help="A file from `prove -c` or proof.save.")],
    /,
    *,
    json: Annotated[bool, Parameter(help="Print the result as JSON.")] = False,
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> int:
    """Check a certificate against the data, with code that the solver does not share."""
    from perceptron_lab.cli.loading import left_out_note, load_exact
    from perceptron_lab.proofs import checker
    from perceptron_lab.proofs.certificates import read_certificate

    claims = read_certificate(certificate)
    try:
        saved = claims.get("options", {})
        reading, columns = (
            _merged(saved.get("reading", {}), reading),
            # A certificate without this key is from when 70 always meant 1970.
            _merged({"first_year": 1970} | saved.get("columns", {}), columns),
        )
    except (AttributeError, TypeError):
        raise InputError(f"{certificate} is damaged: its options cannot be read.") from None
    rows = load_exact(data, reading, columns)
    try:
        proved = checker.check(claims, rows.written, rows.labels, len(rows.names))
        lines = [f"Verified: {claim}." for claim in proved]
        lines.append(f"That is for {count(len(rows.labels), 'row')} of {listing(rows.names)}.")
    except checker.Rejected as reason:
        places = "".join(f" ({rows.line_word} {rows.lines[i]})" for i in reason.args[1:])
        proved, lines = [], [f"Rejected: {reason.args[0]}{places}."]
    if rows.left_out:
        lines.append(left_out_note(rows))
    if json:
        result = {"verified": bool(proved), "proved": proved, "columns": rows.names}
        emit([json_text.dumps(result | {"message": " ".join(lines)})])
    else:
        emit(line for text in lines for line in write([Paragraph(text)], "text"))
    return 0 if proved else REJECTED


def _merged(saved: dict[str, Any], given: Options) -> Options:
    """The options that the proof was made with, except where the user gives others."""
    options = type(given)()
    for name, default in vars(options).items():
        if (value := getattr(given, name)) == default and saved.get(name) is not None:
            value = saved[name]
            kind = _KINDS.get(name, type(default) if default is not None else str)
            items = value if isinstance(value, list) else []
            if type(value) is not kind or set(map(type, items)) - {str}:
                raise TypeError
        setattr(options, name, value)
    return options
