"""Search photos in plain English. The Python API starts at `nscl_nl.index.Library`."""
