"""What someone gets who installs the package with no extra and no checkout."""

import pydoc
import sys
import tomllib
from pathlib import Path

import pytest

import perceptron_lab as lab

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]


@pytest.fixture
def no_extras(monkeypatch):
    for library in ("anywidget", "distributed", "onnx"):
        monkeypatch.setitem(sys.modules, library, None)
    for module in ("playground.widget", "exporting.as_onnx", "exporting.graph"):
        monkeypatch.delitem(sys.modules, f"perceptron_lab.{module}", raising=False)
    monkeypatch.delitem(vars(lab), "Playground", raising=False)


def test_the_two_versions_agree():
    assert lab.__version__ == PROJECT["version"]


def test_help_needs_no_extra(no_extras):
    assert "class Perceptron" in pydoc.plain(pydoc.render_doc(lab))
