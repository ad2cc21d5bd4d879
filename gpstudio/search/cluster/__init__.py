"""Running the batches of a search on a Dask cluster. Only `client` and `tasks` need Dask."""
