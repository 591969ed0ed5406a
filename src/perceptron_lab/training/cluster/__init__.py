"""The perceptron on a Dask cluster. Only `mixing`, `graphs` and `remote` import Dask."""
