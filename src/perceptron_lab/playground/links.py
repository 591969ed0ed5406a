"""Reading a link of any version. web/links.js writes them."""

import base64
import json
import zlib
from itertools import accumulate
from typing import Any

from perceptron_lab.errors import InputError
from perceptron_lab.playground.state import State, checked

_MAX_JSON_BYTES = 1_000_000


def from_link(link: str) -> State:
    """After the # comes JSON in URL-safe base64. If "z." comes first, the JSON is compressed."""
    mark, _, text = link.rpartition("#")[2].rpartition(".")
    try:
        content = base64.urlsafe_b64decode(text + "==")
        given = _decompressed(content) if mark == "z" else json.loads(content)
    except (ValueError, TypeError, KeyError, RecursionError, zlib.error):
        raise InputError("This link is cut short or damaged.") from None
    return checked(given)


def _decompressed(content: bytes) -> dict[str, Any]:
    """Points are stored by column, and rows by their differences, as both compress better."""
    stream = zlib.decompressobj()
    given = dict(json.loads(stream.decompress(content, _MAX_JSON_BYTES)))
    if not stream.eof:
        raise ValueError
    if given.get("points"):
        x1, x2, labels, steps = given["points"]
        cells = zip(x1, x2, labels, accumulate(steps), strict=True)
        given["points"] = [[*point, row] if row else point for *point, row in cells]
    return given
