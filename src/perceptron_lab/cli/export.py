"""perceptron export"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from perceptron_lab.cli.output import note
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import check_destinations, replacing


def export(
    model: Annotated[Path, Parameter(help="A file from `train -o`, `solve -o` or lab.save.")],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o", help="The .py or .onnx file to write.")],
) -> None:
    """Write a linear model or network as a dependency-free Python file, or as ONNX."""
    from perceptron_lab.models.file import read_model

    suffix = output.suffix.lower()
    if suffix not in (".py", ".onnx"):
        raise InputError(f"Cannot tell the format of {output}: end its name in .py or .onnx.")
    check_destinations([(output, "export")], model)
    trained, _ = read_model(model)
    if suffix == ".py":
        from perceptron_lab.exporting.as_python import python_file

        content = python_file(trained)
        usage = [
            "Its predict(row) takes a dict by column, and raises ValueError if it rejects one."
        ]
    else:
        from perceptron_lab.exporting.as_onnx import onnx_file, requirements

        content, usage = onnx_file(trained), requirements(trained)
    with replacing(output, "export") as file:
        file.write(content)
    note(f"Wrote {output}.", *usage)
