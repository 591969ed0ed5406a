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
    for module in ("playground.widget", "exporting.as_onnx"):
        monkeypatch.delitem(sys.modules, f"perceptron_lab.{module}", raising=False)
    monkeypatch.delitem(vars(lab), "Playground", raising=False)


def test_the_two_versions_agree():
    assert lab.__version__ == PROJECT["version"]


def test_help_needs_no_extra(no_extras):
    assert "class Perceptron" in pydoc.plain(pydoc.render_doc(lab))


def install(extra):
    """The project is on no index, and a wheel's user has no clone: name the library itself."""
    [requirement] = PROJECT["optional-dependencies"][extra]
    return f'pip install "{requirement}"'


def test_a_missing_extra_names_the_command_that_installs_it(no_extras, perceptron):
    assert install("dask") in perceptron.error("train", "or", "--scheduler", "")
    perceptron("train", "or", "-o", "or.model")
    assert install("onnx") in perceptron.error("export", "or.model", "-o", "or.onnx")
    with pytest.raises(ImportError) as refusal:
        lab.Playground()
    assert install("notebook") in str(refusal.value)
