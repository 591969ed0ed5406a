"""Prints the requirements of the package and its extras, each pinned to its lower bound."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["dask"] + extras["notebook"] + extras["onnx"]:
    print(requirement.replace(">=", "=="))
