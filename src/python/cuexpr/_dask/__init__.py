"""Lazy results over Dask arrays and series. It is imported only when an input is one."""
