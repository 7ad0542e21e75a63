"""Users' files as text."""

import charset_normalizer
import click

from core.errors import DebatewatchError


def decode(data: bytes) -> str:
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=1.0
    ).best()
    if match is None or "\x00" in str(match):
        raise DebatewatchError("it is binary, or in an unusual encoding. Save it as UTF-8 text.")
    # Speech-to-text programs colour their output, even into a pipe.
    return click.unstyle(str(match).removeprefix("\ufeff"))
