"""Users' files as text."""

import click
from bs4 import UnicodeDammit

from debatewatch.core.errors import DebatewatchError

# After a byte-order mark, the first that fits. A guess by statistics can misread valid UTF-8.
_ENCODINGS = ("utf-8", "cp1252")


def decode(data: bytes) -> str:
    read = UnicodeDammit(data, user_encodings=_ENCODINGS)
    text = read.unicode_markup or ""
    known = read.original_encoding in (*_ENCODINGS, read.detector.sniffed_encoding)
    if text and (not known or read.contains_replacement_characters or "\x00" in text):
        raise DebatewatchError("it is binary, or in an unusual encoding. Save it as UTF-8 text.")
    # Speech-to-text programs colour their output, even into a pipe.
    return click.unstyle(text)
