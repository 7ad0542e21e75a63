"""Relation pairs in the format of LIARArg, from the user's own copy."""

import re
from pathlib import Path

from core.errors import DebatewatchError
from core.text_files import decode
from core.transcripts.rows import delimited_rows, find_separator

# The transcripts' table reader copes with how people save files, and has three roles to spare.
_COLUMNS = {"text": "sentence1", "speaker": "sentence2", "debate": "label_value"}
_LABELS = {
    "norelation": "no_relation",
    "support": "support",
    "partialsupport": "support",
    "attack": "attack",
    "partialattack": "attack",
}


def _pairs(text: str) -> list[tuple[str, str, str]]:
    separator = find_separator(text.splitlines(), _COLUMNS, least_columns=len(_COLUMNS))
    if separator is None:
        raise DebatewatchError(f"no header names the columns {', '.join(_COLUMNS.values())}.")
    pairs = []
    for number, row in enumerate(delimited_rows(text, separator, _COLUMNS), start=1):
        label = _LABELS.get(re.sub(r"[\W_]+", "", row.debate.lower()))
        if not (label and row.text and row.speaker):
            raise DebatewatchError(
                f"pair {number} needs two sentences and a label_value of support, attack or "
                f"no_relation (it has {row.debate[:30]!r})."
            )
        pairs.append((row.text, row.speaker, label))
    if not pairs:
        raise DebatewatchError("it holds no pairs.")
    return pairs


def read_pairs(folder: Path, part: str) -> list[tuple[str, str, str]]:
    """The source, target and label of each row. Partial labels count as whole ones."""
    file = folder.expanduser() / f"{part}.csv"
    try:
        return _pairs(decode(file.read_bytes()))
    except (OSError, DebatewatchError) as error:
        raise DebatewatchError(f"Cannot read {file}: {error}") from None
