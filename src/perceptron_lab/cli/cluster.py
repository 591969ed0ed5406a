"""The --scheduler option. Dask loads only if it is given."""

from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from perceptron_lab.errors import InputError

if TYPE_CHECKING:
    from perceptron_lab.training.cluster.remote import Cluster

Scheduler = Annotated[
    str | None, Parameter(help="Train on the Dask cluster at this address, as tcp://HOST:8786.")
]


def cluster_at(address: str | None, settings: Any) -> "AbstractContextManager[Cluster | None]":
    if address is None:
        return nullcontext()
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError(
            '--scheduler needs Dask. Run: pip install "dask[array,dataframe,distributed]>=2026.11"'
        )
    from perceptron_lab.training.cluster.remote import connected

    return connected(address, settings)
