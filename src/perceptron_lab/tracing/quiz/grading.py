"""`lab.grade`: mark a folder of returns, for a gradebook, feedback and the commonest slips."""

import filecmp
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError
from perceptron_lab.tracing.quiz import feedback
from perceptron_lab.tracing.quiz.assigning import Assigned, read_class
from perceptron_lab.tracing.quiz.marking import Marks
from perceptron_lab.tracing.quiz.roster import Owners, Student
from perceptron_lab.tracing.quiz.sheet import read_sheet
from perceptron_lab.tracing.quiz.step import CAUSES, FINDINGS
from perceptron_lab.writing.document import Block, Heading, Paragraph, TableBlock, count, listing
from perceptron_lab.writing.files import write_folder
from perceptron_lab.writing.formats import render

_MAX_RETURN_BYTES = 5_000_000
# Hidden files, an open workbook's lock, and what archivers and file managers leave.
_LITTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


class Result(NamedTuple):
    student: Student
    status: str  # "marked", "missing", "doubled" or "unreadable"
    marks: Marks | None
    files: list[str]
    note: str = ""


@dataclass(frozen=True)
class Grades:
    """The result of `lab.grade`. Printing it gives the class's summary."""

    results: list[Result]
    unmatched: dict[str, str]  # the files that went to no student, and why

    @property
    def slips(self) -> list[tuple[str, int]]:
        """Each cause, with how many students made that slip, the commonest first."""
        students = Counter[str]()
        for marks in (result.marks for result in self.results if result.marks):
            students.update(sorted({step.slip.cause for step in marks.steps if step.slip}))
        return students.most_common()

    def gradebook(self) -> str:
        """A row for each student, as CSV. Without a mark, the cell is empty and not 0."""
        rows = []
        for student, status, marks, files, note in self.results:
            numbers = ["", "", ""]
            if marks:
                share = 100 * marks.credited / marks.out_of
                numbers = [f"{marks.credited:g}", str(marks.out_of), f"{share:.1f}"]
            name = student.name if student.id else student.label
            rows.append([name, student.id, status, *numbers, "; ".join(files), note])
        header = ["name", "id", "status", "marks", "out_of", "percent", "files", "note"]
        return render([TableBlock(header, lambda: rows)], "csv")

    def __str__(self) -> str:
        return str(render(self.document(), "text"))

    def document(self) -> Iterator[Block]:
        statuses = Counter(result.status for result in self.results)
        tally = listing([f"{number} {status}" for status, number in statuses.most_common()])
        yield Paragraph(f"{count(len(self.results), 'student')}: {tally}.")
        notes = [f"{r.student.label}: {r.status}. {r.note}" for r in self.results if r.note]
        notes += [f"{file}: not marked. {why}" for file, why in self.unmatched.items()]
        yield from map(Paragraph, notes)
        if slips := [[str(n), (CAUSES | FINDINGS)[cause]] for cause, n in self.slips]:
            yield TableBlock(["students", "slip"], lambda: slips, "rl")


def grade(folder: str | Path, returns: str | Path, output: str | Path | None = None) -> Grades:
    """Mark the CSV and xlsx files under `returns`, for the class that `assign` wrote in `folder`.

    A file's path or its name line must hold the student's name or ID. `output` is a folder for
    gradebook.csv, summary.txt and each student's feedback.
    """
    assigned, returns = read_class(Path(folder)), Path(returns)
    if not returns.is_dir():
        raise InputError(f"{returns} is not a folder. If it is an archive, unpack it first.")
    if output is not None and Path(output).resolve().is_relative_to(returns.resolve()):
        raise InputError(f"Will not write into {returns}: it holds the returns.")
    owners = Owners([each.student for each in assigned])
    found: list[dict[str, Marks | str]] = [{} for _ in assigned]
    unmatched = {}
    for path in sorted(returns.rglob("*")):
        within = path.relative_to(returns)
        if not path.is_file() or any(part.startswith(_LITTER) for part in within.parts):
            continue
        name = within.as_posix()
        own = [i for i, each in enumerate(assigned) if each.file == path.stem]
        named = owners.of(str(within.with_suffix(""))) or own or owners.of(_name_line(path))
        # Of namesakes, it is the one whose sheet had this name, or else whose exercise it is.
        tried = {i: _mark(assigned[i], path) for i in own if i in named}
        if not any(isinstance(marks, Marks) for marks in tried.values()):
            tried = {i: _mark(assigned[i], path) for i in named}
        fitting = [i for i in tried if isinstance(tried[i], Marks)] or list(tried)
        if len(fitting) > 1:
            fitting = [i for i in fitting if i in own]
        if len(fitting) == 1:
            found[fitting[0]][name] = tried[fitting[0]]
        elif tried:
            whose = listing([assigned[i].student.label for i in tried])
            unmatched[name] = f"Its name fits {whose}. Rename it as the student's sheet is named."
        else:
            unmatched[name] = "No student's name or ID is in its name or on its name line."
    results = [_result(*each, returns) for each in zip(assigned, found, strict=True)]
    grades = Grades(results, unmatched)
    if output is not None:
        summary = render(grades.document(), "text")
        pages = {"gradebook.csv": f"\ufeff{grades.gradebook()}", "summary.txt": summary}
        for each, result in zip(assigned, results, strict=True):
            pages[f"feedback/{each.file}.html"] = render(_feedback(each, result), "html", True)
        # A file's name may hold bytes that are not text.
        contents = {name: (page + "\n").encode(errors="replace") for name, page in pages.items()}
        write_folder(Path(output), contents)
    return grades


def _name_line(path: Path) -> str:
    """What follows "Name" above the table, for a file that is only called homework.xlsx."""
    with suppress(Exception):  # the file is then listed as nobody's
        if path.stat().st_size <= _MAX_RETURN_BYTES:
            for row in read_sheet(str(path), ReadOptions()).above:
                if found := re.match(r"\s*name\b(.{,200})", " ".join(row), re.IGNORECASE):
                    return found[1]
    return ""


def _mark(assigned: Assigned, path: Path) -> Marks | str:
    """The marks, or why there are none."""
    try:
        if path.stat().st_size > _MAX_RETURN_BYTES:
            return f"{path.name} is too large to be a sheet."
        return assigned.quiz.mark(path)
    except Exception as error:  # Whatever one student's file does, the others are marked.
        why = str(error) if isinstance(error, InputError) else f"{path}: {error!r}"
        return why.replace(str(path), path.name)  # the student is not shown the teacher's folders


def _result(assigned: Assigned, found: dict[str, Marks | str], returns: Path) -> Result:
    student, files = assigned.student, list(found)
    marked = {name: marks for name, marks in found.items() if isinstance(marks, Marks)}
    faults = " ".join(why for why in found.values() if isinstance(why, str))
    if not found:
        return Result(student, "missing", None, files, "No file has this name or ID.")
    if not marked:
        return Result(student, "unreadable", None, files, faults)
    first, *others = marked
    if not all(filecmp.cmp(returns / first, returns / other, shallow=False) for other in others):
        each = listing([f"{name} earns {marks.credited:g}" for name, marks in marked.items()])
        return Result(student, "doubled", None, files, f"{each}. Keep one, and mark again.")
    note = f"{listing(list(marked))} are the same. {faults}" if others else faults
    return Result(student, "marked", marked[first], files, note.strip())


def _feedback(assigned: Assigned, result: Result) -> Iterator[Block]:
    yield Heading(f"{assigned.quiz.title}: {result.student.label}")
    if result.marks:
        yield from feedback.document(assigned.quiz.run, result.marks)
    else:
        yield Paragraph(f"Not marked: the return is {result.status}. {result.note}")
