"""Users' files as text."""

import codecs
import re

import click
from bs4.dammit import EncodingDetector

from debatewatch.core.errors import DebatewatchError


def _windows_bytes(error: UnicodeError) -> tuple[str, int]:
    """What is not UTF-8 is Windows-1252, byte by byte, so that one bad byte garbles no others."""
    if not isinstance(error, UnicodeDecodeError) or error.encoding != "utf-8":
        raise error
    bad = error.object[error.start : error.end]
    cut = error.end == len(error.object) and error.reason == "unexpected end of data"
    if cut and (len(bad) > 1 or re.search(rb"[\xc2-\xf4][\x80-\xbf]", error.object)):
        return "", error.end
    return bad.decode("cp1252"), error.end


codecs.register_error("debatewatch-windows", _windows_bytes)


def decode(data: bytes) -> str:
    """A guess by statistics can misread valid UTF-8, so only a byte-order mark chooses another."""
    data, encoding = EncodingDetector.strip_byte_order_mark(data)
    try:
        decoder = codecs.getincrementaldecoder(encoding or "utf-8")("debatewatch-windows")
        text = decoder.decode(data, final=encoding in (None, "utf-8"))
    except UnicodeError:
        text = "\x00"
    if "\x00" in text:
        raise DebatewatchError("it is binary, or in an unusual encoding. Save it as UTF-8 text.")
    # Speech-to-text programs colour their output, even into a pipe.
    return click.unstyle(text)
