"""The one error type meant for users. It lives in the lowest package so that every layer can raise it."""


class UserError(Exception):
    """A problem that the user can fix. The message is one line: the cause, then the next step."""
