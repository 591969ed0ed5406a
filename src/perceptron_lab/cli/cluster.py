"""The --scheduler option. Dask loads only if it is given."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Annotated, Any

from cyclopts import Parameter

from perceptron_lab.errors import InputError

Scheduler = Annotated[
    str | None, Parameter(help="Train on the Dask cluster at this address, as tcp://HOST:8786.")
]


def cluster_at(
    address: str | None, settings: Any
) -> AbstractContextManager[Callable[..., Any] | None]:
    """Gives the function that fits on the cluster, or None without an address."""
    if address is None:
        return nullcontext()
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError(
            '--scheduler needs Dask. In the project\'s folder, run: pip install ".[dask]"'
        )
    from perceptron_lab.training.cluster.remote import connected

    return connected(address, settings)
