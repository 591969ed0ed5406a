"""Building an ONNX graph a node at a time."""

from typing import Any

import numpy as np

from perceptron_lab.errors import InputError

try:
    from onnx import ModelProto, helper, numpy_helper
except ImportError:
    raise InputError('Exporting to ONNX needs onnx. Run: pip install "onnx>=1.17"') from None

OPSETS = {"": 18, "ai.onnx.ml": 2}


class Graph:
    """A value is the name of a node's output. Any other operand becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []

    def __call__(self, operation: str, *operands: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in operands]
        result = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, names, [result], **attributes))
        return result

    def constant(self, value: Any) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def floats(self, value: str) -> str:
        return self("Cast", value, to=_type(float))

    def across(self, reduction: str, value: str) -> str:
        """Reduce each row to a column of one."""
        return self(f"Reduce{reduction}", value, [1])

    def every(self, holds: str) -> str:
        return self("Greater", self.across("Min", self.floats(holds)), 0.0)

    def input(self, name: str, dtype: type, width: int) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, _type(dtype), ["rows", width]))
        return name

    def output(self, name: str, value: str, dtype: type, *shape: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, _type(dtype), ["rows", *shape]))

    def model(self, description: str, metadata: dict[str, str]) -> ModelProto:
        graph = helper.make_graph(
            self._nodes, "classifier", self._inputs, self._outputs, self._constants
        )
        # The oldest format that holds these operators opens in the most runtimes.
        model = helper.make_model_gen_version(
            graph,
            opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
            producer_name="perceptron-lab",
            doc_string=description,
        )
        helper.set_model_props(model, metadata)
        return model


def _type(dtype: type) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
