"""The one exception that stands for a user's mistake."""


class InputError(ValueError):
    """A file, option or array cannot be used. The message is one line: where, why, the remedy."""
