"""Training on a Dask cluster. Dask is imported only here, and only when it is used."""
