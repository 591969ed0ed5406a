"""The error for input that the user can mend."""


class InputError(ValueError):
    """Bad data or settings. The message says where, why, and what to do about it."""
