"""`lab.assign`: a different exercise for each student, and the record that marking reads."""

import hashlib
import hmac
import json
import re
from collections.abc import Iterable
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.tracing.quiz.exercises import make_exercise
from perceptron_lab.tracing.quiz.handout import Quiz, keys, sheets
from perceptron_lab.tracing.quiz.roster import Student, read_roster
from perceptron_lab.tracing.running import Trace, trace
from perceptron_lab.writing.files import write_folder

RECORD = "keys/class.json"
_FORMAT, _MIN_SECRET, _REDRAWS = "perceptron-lab class 1", 8, 50
_SHAPE = ("updates", "ties", "rows", "inputs")


class Assigned(NamedTuple):
    student: Student
    file: str  # the name of their sheet and their feedback, less its ending
    quiz: Quiz


def assign(
    roster: str | Path | Iterable[str],
    secret: str,
    folder: str | Path,
    *,
    title: str = "Exercise",
    **settings: Any,
) -> list[Assigned]:
    """Write each student's sheet into `folder`/sheets, and the keys into `folder`/keys.

    `roster` is a CSV, xlsx or text file, or a list of names. `settings` are those of `lab.quiz`.
    An exercise depends on the secret, the settings and the student's ID or else name. Students
    who are already in the folder stay, and keep theirs.
    """
    if len(secret) < _MIN_SECRET:
        raise InputError(f"The secret needs {_MIN_SECRET} characters or more, to be hard to guess.")
    if "seed" in settings:
        raise InputError("The secret takes the place of a seed. Leave out --seed.")
    folder, students = Path(folder), read_roster(roster)
    settings = json.loads(json.dumps(settings, default=str))  # as marking will read them
    key = hashlib.pbkdf2_hmac("sha256", secret.encode(), _FORMAT.encode(), 50_000)

    def seed_of(text: str) -> int:
        return int.from_bytes(hmac.digest(key, text.encode(), "sha256")[:8])

    record = {"format": _FORMAT, "check": str(seed_of("check")), "settings": settings}
    entries = _earlier_entries(folder, record)
    length = median_low(
        len(make_exercise(seed_of(f"length {n}"), **settings).steps) for n in range(5)
    )
    taken = {_exercise(entry["run"]) for entry in entries.values()}
    files = {entry["file"].casefold() for entry in entries.values()}
    for student in students:
        if student.identity in entries:
            entries[student.identity]["student"] = student
            continue
        for draw in range(_REDRAWS):
            seed = seed_of(f"{student.identity} {draw}")
            run = _arguments(make_exercise(seed, length=length, **settings), seed)
            if _exercise(run) not in taken:
                break
        else:
            raise InputError("There are too few exercises of this size. Give more rows or inputs.")
        file = _file_name(student, files)
        entries[student.identity] = {"student": student, "file": file, "run": run}
        taken.add(_exercise(run))
        files.add(file.casefold())
    record |= {"title": title, "students": list(entries.values())}
    assigned = _assigned(record)
    # The record goes first, so that no sheet exists without its key.
    contents = {RECORD: json.dumps(record, ensure_ascii=False), **_papers(assigned)}
    write_folder(
        folder,
        {name: c.encode() if isinstance(c, str) else c for name, c in contents.items()},
        *([roster] if isinstance(roster, str | Path) else []),
    )
    return assigned


def read_class(folder: Path) -> list[Assigned]:
    try:
        return _assigned(_read_record(folder))
    except (KeyError, TypeError) as error:
        raise InputError(f"{folder / RECORD} is damaged ({error!r}).") from None


def _read_record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (OSError, ValueError):
        record = None
    if not (isinstance(record, dict) and record.get("format") == _FORMAT):
        raise InputError(f"{folder} is not a folder that `assign` wrote: it has no valid {RECORD}.")
    return record


def _earlier_entries(folder: Path, record: dict[str, Any]) -> dict[str, dict[str, Any]]:
    if not folder.is_dir() or not any(path.is_file() for path in folder.rglob("*")):
        return {}
    if not (folder / RECORD).exists():
        raise InputError(f"{folder} holds other files. Choose a new or empty folder.")
    assigned, earlier = read_class(folder), _read_record(folder)
    if any(earlier.get(name) != value for name, value in record.items()):
        raise InputError(
            f"{folder} was set with another secret or other options, and its sheets may be in "
            "students' hands. Repeat those to add students, or choose a new folder."
        )
    identities = (each.student.identity for each in assigned)
    return dict(zip(identities, earlier["students"], strict=True))


def _arguments(run: Trace, seed: int) -> dict[str, Any]:
    """What `lab.trace` needs, beside the settings, to make this run again."""
    problem = run.problem
    *w0, b0 = map(str, problem.start[0])
    return {
        "X": [list(map(int, x)) for x in problem.X],
        "y": [problem.classes[target] for target in problem.targets],
        "w0": w0,
        "b0": b0,
        "rate": str(problem.convention.rate),
        "epochs": len(run.mistakes),
        "seed": seed,
    }


def _exercise(run: dict[str, Any]) -> str:
    return str([run[name] for name in ("X", "y", "w0", "b0")])


def _assigned(record: dict[str, Any]) -> list[Assigned]:
    rule = {name: value for name, value in record["settings"].items() if name not in _SHAPE}
    assigned = []
    for entry in record["students"]:
        student, run = Student(*entry["student"]), trace(**rule | entry["run"])
        quiz = Quiz(run, record["title"], student.label)
        assigned.append(Assigned(student, _safe(entry["file"]), quiz))
    return assigned


def _safe(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")


def _file_name(student: Student, taken: set[str]) -> str:
    """Letters, digits and hyphens only, so that no name can lead out of the folder."""
    stem = _safe(f"{student.name[:36]} {student.id.partition('@')[0][:20]}")
    if re.fullmatch(r"|con|prn|aux|nul|(com|lpt)\d", stem, re.IGNORECASE):  # devices, on Windows
        stem = _safe(f"student {stem}")
    name, number = stem, 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def _papers(assigned: list[Assigned]) -> dict[str, str | bytes]:
    quizzes = [each.quiz for each in assigned]
    papers = {"keys/moodle.xml": sheets(quizzes, "moodle")}
    for ending, format in [("html", "html"), ("tex", "latex")]:
        papers[f"keys/keys.{ending}"] = keys(quizzes, format, standalone=True)
        papers[f"sheets/sheets.{ending}"] = sheets(quizzes, format, standalone=True)
    for each in assigned:
        papers[f"sheets/xlsx/{each.file}.xlsx"] = each.quiz.sheet("xlsx")
        # Excel takes a file for UTF-8 only if it opens with a byte-order mark.
        papers[f"sheets/csv/{each.file}.csv"] = f"\ufeff{each.quiz.sheet('csv')!s}\n"
    return papers
