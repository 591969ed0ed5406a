"""Links that version 0.2.0 made, with what it showed for each."""

import base64
import json
from pathlib import Path

import pytest
from browsing import banner
from playwright.sync_api import expect

from benchmarks.browser import settled
from perceptron_lab.playground.service import respond

RECORDED = json.loads(Path(__file__).with_name("links_v1.json").read_text("utf-8"))


@pytest.mark.parametrize("old", RECORDED)
def test_a_link_shows_what_it_showed(old):
    result = respond(respond({"link": old["link"]}))
    if "map" in result:
        result["shades"] = list(base64.b64decode(result["map"])[::37])
    for part in old.keys() - {"link"}:
        assert result[part] == old[part], part


def test_weights_are_converted_once(page, address):
    old = RECORDED[3]  # step units on columns near 50 and 85, with points on a unit's line
    page.goto(address + old["link"])
    assert old["wrong"] == []
    expect(banner(settled(page))).to_contain_text("No point is wrong")
    expect(page.get_by_label("Value", exact=True)).to_have_value("0.333333")
    page.get_by_role("combobox", name="Batch").select_option("10")
    page.wait_for_url("**/#z.*")
    address_now = page.url
    page.goto("about:blank")
    page.goto(address_now)
    expect(banner(settled(page))).to_contain_text("No point is wrong")
    expect(page.get_by_label("Value", exact=True)).to_have_value("0.333333")
