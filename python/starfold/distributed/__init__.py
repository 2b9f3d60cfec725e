"""Data past one machine's memory, on Dask."""
