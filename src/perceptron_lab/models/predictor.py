"""Each kind of trained model as plain settings and arrays, and back again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import check_structure
from perceptron_lab.models.kernel import Kernel, KernelModel, Prepared
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.rules.update import TIES

KINDS = ("linear", "network", "kernel")
Arrays = dict[str, NDArray[Any]]


def taken_apart(model: Any) -> tuple[dict[str, Any], Arrays]:
    if isinstance(model, LinearModel):
        return {"kind": "linear", "tie": model.tie}, {"w": model.coef, "b": model.intercept}
    if isinstance(model, KernelModel):
        name, degree, gamma, coef0, centre, factor = model.kernel
        settings = {
            "kind": "kernel",
            "name": name,
            "degree": degree,
            "gamma": gamma,
            "coef0": coef0,
        }
        arrays = {"centre": centre, "factor": factor, "weights": model.weights}
        rows, arrays["squares"] = model.support
        if isinstance(rows, np.ndarray):
            arrays["rows"] = rows
        else:
            arrays |= {"values": rows.data, "indices": rows.indices, "starts": rows.indptr}
        return settings, arrays | ({} if model.terms is None else {"terms": model.terms})
    arrays = {
        f"{part}{k}": layer[part == "b"] for k, layer in enumerate(model.layers) for part in "wb"
    }
    return {"kind": "network", "activations": model.activations}, arrays


def put_together(settings: dict[str, Any], arrays: Arrays, n_units: int, width: int) -> Any:
    """Raises a LookupError, TypeError or ValueError if the parts do not fit."""
    if settings["kind"] == "linear":
        w, b = arrays["w"].reshape(n_units, width), arrays["b"].reshape(n_units)
        require(settings["tie"] in TIES)
        return LinearModel(w, b, settings["tie"])
    if settings["kind"] == "network":
        from perceptron_lab.networks.network import Network

        layers = [(arrays[f"w{k}"], arrays[f"b{k}"]) for k in range(len(settings["activations"]))]
        network = Network(layers, settings["activations"])
        require((network.sizes[0], network.sizes[-1]) == (width, n_units))
        return network

    size = len(arrays["squares"])
    if "rows" in arrays:
        rows = arrays["rows"].reshape(size, width)
    else:
        from scipy.sparse import csr_array

        rows = csr_array((arrays["values"], arrays["indices"], arrays["starts"]), (size, width))
        check_structure(rows)
    require(settings["name"] in ("poly", "rbf") and settings["degree"] >= 1)
    require(arrays["factor"].dtype.kind == "f")
    kernel = Kernel(
        settings["name"],
        int(settings["degree"]),
        float(settings["gamma"]),
        float(settings["coef0"]),
        arrays["centre"].reshape(width),
        arrays["factor"].reshape(width),
    )
    terms = arrays["terms"].reshape(size) if "terms" in arrays else None
    weights = arrays["weights"].reshape(size, n_units)
    return KernelModel(kernel, Prepared(rows, arrays["squares"].reshape(size)), weights, terms)


def require(holds: Any) -> None:
    if not holds:
        raise ValueError
