"""Read a class list, and tell whose a file is from its name."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from perceptron_lab.data.readers.files import File, detect_encoding, to_utf8
from perceptron_lab.data.readers.source import format_of
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError
from perceptron_lab.writing.document import short

MAX_STUDENTS = 5000
_HEADINGS = {
    "name": "(student|full|display)?names?|students?|nom|nombre",
    "first": "(student)?(first|given|fore)names?|first|vorname|prenom",
    "last": "(student)?(last|family|sur)name|last|nachname|nom|apellidos?",
}
# The first of these that a student has is their ID.
_IDS = [
    "(student|sisuser|orgdefined|matriculation)(id|number|no)|idnumber|matrikelnummer",
    "(user)?id",
    "username|(sis)?login(id)?|netid",
    "email(address)?",
]
_NOT_STUDENTS = ("points possible", "total")  # rows that gradebooks add
_ID = re.compile(r"\S*[\d@]\S*")


class Student(NamedTuple):
    name: str
    id: str = ""
    logins: Sequence[str] = ()  # the other IDs, by which a platform may name a file
    namesake: int = 1  # counts those who share a name and have no ID

    @property
    def identity(self) -> str:
        """What the exercise depends on. A spreadsheet may drop an ID's leading zeros."""
        if self.id:
            return f"id {self.id.casefold().lstrip('0')}"
        return f"name {self.name.casefold()} {self.namesake}"

    @property
    def label(self) -> str:
        if self.id or self.namesake > 1:
            return f"{self.name} ({self.id or self.namesake})"
        return self.name


def read_roster(roster: str | Path | Iterable[str]) -> list[Student]:
    if isinstance(roster, str | Path):
        source, listed = str(roster), _students(_rows(File.of(str(roster))), str(roster))
    else:
        source, listed = "The roster", [Student(_tidy(name)) for name in roster if name.strip()]
    if not 1 <= len(listed) <= MAX_STUDENTS:
        raise InputError(f"{source} must list 1 to {MAX_STUDENTS:,} students, not {len(listed):,}.")
    students, namesakes = dict[str, Student](), Counter[str]()
    for student in listed:
        if not student.id:
            namesakes[student.name.casefold()] += 1
            student = student._replace(namesake=namesakes[student.name.casefold()])
        earlier = students.setdefault(student.identity, student)
        if words(earlier.name) != words(student.name):
            raise InputError(
                f"{source} gives {short(earlier.name)} and {short(student.name)} the same ID, "
                f"{short(student.id)}."
            )
    return list(students.values())


def _rows(file: File) -> list[list[str]]:
    """The cells as written: a data reader would take a student called Na or Null for a gap."""
    data, options = file.read(), ReadOptions(header=False, skip=0)
    if format_of(file, options) == "xlsx":
        from perceptron_lab.data.readers.workbook import read_workbook

        grid = read_workbook(data, options, file.name)
        rows = [list(row) for row in zip(*map(grid.cells, range(grid.width)), strict=True)]
    else:
        text = to_utf8(data, detect_encoding(data, file.name), file.name).decode()
        lines = [line for line in text.splitlines() if line.strip()]
        # Names hold commas, so a comma separates only if no other mark is on half the lines.
        separator = next((s for s in "\t;|" if 2 * sum(s in x for x in lines) >= len(lines)), ",")
        try:
            rows = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{file.name} cannot be read as a roster: {error}.") from None
    tidied = ([_tidy(cell or "") for cell in row] for row in rows)
    return [row for row in tidied if words("".join(row))]


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", re.sub("[\0\u200b\ufeff]", "", text)).split())


def _columns(row: Sequence[str], heading: str) -> list[int]:
    return [i for i, cell in enumerate(row) if re.fullmatch(heading, "".join(words(cell)))]


def _students(rows: list[list[str]], source: str) -> list[Student]:
    for at, header in enumerate(rows[:20]):
        name, first, last = (_columns(header, heading)[:1] for heading in _HEADINGS.values())
        parts = first + (last or name) if first and (last or name) else name or first or last
        ids = [i for heading in _IDS for i in _columns(header, heading)]
        if not parts and len(ids) < len(list(filter(None, header))):  # IDs alone will do
            continue
        students = []
        for row in rows[at + 1 :]:
            cells = defaultdict(str, enumerate(row))
            full = " ".join(cells[i] for i in parts).strip()
            if len(header) == 1:  # "Lovelace, Ada" with no quotes
                full = ", ".join(filter(None, row))
            known = [_plain_id(cells[i]) for i in ids if words(cells[i])]
            if row != header and (full or known) and full.casefold() not in _NOT_STUDENTS:
                students.append(Student(full or known[0], "".join(known[:1]), known[1:]))
        return students
    students = list(map(_without_header, rows))
    if len({bool(student.id) for student in students}) > 1 or any(
        student.name.count(",") > 2 for student in students
    ):
        raise InputError(
            f"Cannot tell which column of {source} holds the names. Head it `name`, and any "
            "column of IDs `id`."
        )
    return students


def _plain_id(cell: str) -> str:
    """An ID as it was before a spreadsheet wrote it as 1,001 or 1001.0."""
    cell = re.sub(r"^(\d+)\.0$", r"\1", cell)
    return re.sub(r"\D", "", cell) if re.fullmatch(r"\d{1,3}([ ,.]\d{3})+", cell) else cell


def _without_header(row: list[str]) -> Student:
    ids = [cell for cell in row if _ID.fullmatch(cell)]
    name = ", ".join(cell for cell in row if cell and cell not in ids)
    return Student(name, "".join(ids[:1]), ids[1:]) if name else Student(ids[0])


def words(text: str) -> list[str]:
    """Runs of letters or of digits, without case or accents."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if unicodedata.category(c)[0] != "M")
    return re.findall(r"\d+|[^\W\d_]+", "".join(letters).casefold())


class Owners:
    """Finds students in paths such as `Ada Lovelace_71_assignsubmission_file/hw.csv`."""

    def __init__(self, students: Sequence[Student]) -> None:
        self._names, self._ids = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
        for index, student in enumerate(students):
            name = words(student.name)
            for parts in (name, name[:1] + name[1:][-1:]):  # with and without middle names
                for turn in range(len(parts)):  # the family name may come first
                    self._names["".join(parts[turn:] + parts[:turn])].add(index)
            for login in filter(None, [student.id, *student.logins]):
                self._ids["".join(words(login.partition("@")[0])).lstrip("0")].add(index)

    def of(self, path: str) -> list[int]:
        """The students that the path may mean. A platform puts the sender's name first."""
        parts = words(path)
        runs = [
            "".join(parts[start:end])
            for start in range(len(parts))
            for end in range(len(parts), start, -1)
        ]
        named = next((self._names[run] for run in runs if run in self._names), set())
        # A short number, as in "hw 2", is no ID unless it is all that there is.
        ids = [run for run in runs if named or len(run) > 3 or run == runs[0]]
        by_id = {index for run in ids for index in self._ids.get(run.lstrip("0"), ())}
        return sorted(named & by_id or named or by_id)
