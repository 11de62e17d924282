"""The one error type meant for users."""


class UserError(Exception):
    """A problem that the user can fix. The message is one line: the cause, then the next step."""
