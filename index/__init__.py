"""The library of indexed photos, and the Python API."""

from nscl_nl.errors import UserError
from nscl_nl.index.indexer import IndexReport, Skipped
from nscl_nl.index.library import Library
from nscl_nl.index.results import Hit, Results, Status
from nscl_nl.index.store import Scope

__all__ = ["Hit", "IndexReport", "Library", "Results", "Scope", "Skipped", "Status", "UserError"]
