"""The library of indexed photos, and the Python API."""

from nscl_nl.errors import UserError
from nscl_nl.index.library import Library
from nscl_nl.index.report import IndexReport, Skipped
from nscl_nl.index.results import Evidence, Hit, Results, Scope, Status

__all__ = ["Evidence", "Hit", "IndexReport", "Library", "Results", "Scope", "Skipped", "Status", "UserError"]
