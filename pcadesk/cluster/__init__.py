"""`pcadesk run` on a Dask cluster, which is an optional extra."""
