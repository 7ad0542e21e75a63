"""The error that users are meant to read."""

from pydantic import ValidationError


class DebatewatchError(Exception):
    """Something that the user can fix. The message gives the place, the cause and the fix."""


def describe(error: ValidationError) -> str:
    """One line that names each bad field of a record."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'record'}: {problem['msg']}"
        for problem in error.errors()
    )
