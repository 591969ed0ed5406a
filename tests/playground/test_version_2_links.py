"""Compressed links as web/links.js wrote them in version 0.3.0, with what each one holds."""

import json
from pathlib import Path

import pytest

from perceptron_lab.playground.links import from_link
from perceptron_lab.playground.state import as_json

RECORDED = json.loads(Path(__file__).with_name("links_v2.json").read_text("utf-8"))
DEFAULTS = RECORDED[0]["state"]  # a link leaves these out, so they are part of the format


@pytest.mark.parametrize("saved", RECORDED)
def test_a_link_holds_what_it_held(saved):
    state, expected = as_json(from_link(saved["link"])), DEFAULTS | saved["state"]
    assert {name: state[name] for name in expected} == expected
