"""The perceptron on a Dask cluster. Only `graphs` and `remote` import Dask."""
