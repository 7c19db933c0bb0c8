"""Running tests on the workers of a dask.distributed cluster. See docs/cluster.md."""
