"""Text for people that prints in any encoding, such as the cp1252 of a pipe on Windows."""

import re
import sys
from unicodedata import normalize

_IN_ASCII = {
    "─": "-",
    "−": "-",
    "·": "*",
    "×": "*",
    "≥": ">=",
    "≤": "<=",
    "≠": "!=",
    "≈": "~",
    "±": "+/-",
    "←": "<-",
    "→": ">",
    "…": "...",
    "∞": "inf",
    "°": " degrees",
    "Δ": "d",
    "Σ": "sum",
    "α": "alpha",
    "γ": "gamma",
    "δ": "delta",
    "ŷ": "y^",
}
_POWER_OR_OTHER = re.compile(r"(?P<power>⁻?[⁰¹²³⁴-⁹]+)|[^\x00-\x7f]")


class ConsoleText(str):
    """Its characters are exact, but `str` and `print` respell those that standard output lacks."""

    def __str__(self) -> str:
        text = super().__str__()
        return text if _prints(text) else _POWER_OR_OTHER.sub(_respelled, text)


def _prints(text: str) -> bool:
    try:
        text.encode(getattr(sys.stdout, "encoding", None) or "utf-8")
    except UnicodeEncodeError:
        return False
    return True


def _respelled(found: re.Match[str]) -> str:
    if _prints(found[0]):
        return found[0]
    if found["power"]:
        return "^" + normalize("NFKC", found[0]).replace("−", "-")
    return _IN_ASCII.get(found[0]) or found[0].encode("ascii", "backslashreplace").decode()
