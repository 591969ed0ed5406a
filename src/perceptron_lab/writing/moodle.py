"""Moodle XML: a category of Embedded Answers (Cloze) questions with numerical gaps."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from secrets import token_hex
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from perceptron_lab.writing.document import Block, escape
from perceptron_lab.writing.formats import write

# A gap passes through the HTML writer between two marks that no user's text can hold.
_MARK = token_hex(8)
_GAP = re.compile(f"{_MARK}(.*?){_MARK}")


def gap(answer: Fraction, marks: int) -> str:
    """A cell that takes this number, exactly or to two decimal places."""
    tolerance = "0" if answer == round(answer, 2) else "0.005"
    number = round(Decimal(answer.numerator) / answer.denominator, 8).normalize()
    return f"{_MARK}{marks}:NUMERICAL:={number:f}:{tolerance}{_MARK}"


def question_bank(category: str, questions: Mapping[str, Iterable[Block]]) -> str:
    root = Element("quiz")
    # A single slash would begin a subcategory.
    path = f"$course$/{escape(category).replace('/', '//')}"
    _add_text(SubElement(root, "question", type="category"), "category", path)
    for name, blocks in questions.items():
        question = SubElement(root, "question", type="cloze")
        page = "\n".join(map(escape, write(blocks, "html")))  # XML takes no control codes
        # A brace in a column's name must not open a gap.
        page = _GAP.sub(r"{\1}", page.replace("{", "&#123;"))
        _add_text(question, "name", escape(name))
        _add_text(question, "questiontext", page).set("format", "html")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}'


def _add_text(parent: Element, tag: str, text: str) -> Element:
    element = SubElement(parent, tag)
    SubElement(element, "text").text = text
    return element
