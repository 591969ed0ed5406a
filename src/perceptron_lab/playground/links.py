"""Reading a link of any version. web/links.js writes them."""

import base64
import json
import zlib
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.gradients.descent import as_layers
from perceptron_lab.playground.network_run import NetworkRun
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
    return _migrated(checked(given))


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


def _migrated(state: State) -> State:
    """Version 1 listed a network's weights in order, as they act on standardised features."""
    if state.version > 1 or not state.weights:
        return state
    try:
        run = NetworkRun(replace(state, weights=None))
    except InputError:  # the view will say why there is no network
        return state
    if len(state.weights) != len(run.keys) or {*map(type, state.weights)} - {int, float}:
        return replace(state, weights=None)  # left over from another network, and never used
    flat = run.in_user_units(state.weights)
    if run.standardises and not run.trainable:
        # A step fires at a score of exactly 0, which rounding must not take below it.
        (W, *_), (b, *_) = as_layers(flat, run.sizes)
        b += 1e-14 * np.abs(W) @ np.abs(run.inputs).max(axis=0)
    return replace(state, weights=tuple(zip(run.keys, flat.tolist(), strict=True)))
