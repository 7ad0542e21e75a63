"""Relation pairs in the format of LIARArg, from the user's own copy."""

import re
from pathlib import Path

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.tables import Layout, delimited
from debatewatch.core.text_files import decode

_COLUMNS = ("sentence1", "sentence2", "label_value")
_LAYOUT = Layout({name: [name] for name in _COLUMNS}, _COLUMNS, "Add that header.")
_LABELS = {
    "norelation": "no_relation",
    "support": "support",
    "partialsupport": "support",
    "attack": "attack",
    "partialattack": "attack",
}


def _pairs(text: str) -> list[tuple[str, str, str]]:
    table = delimited(text, _LAYOUT.separator(text.splitlines()) or ",")
    pairs = []
    for number, cells in enumerate(_LAYOUT.read(table), start=1):
        source, target, given = map(cells.__getitem__, _COLUMNS)
        label = _LABELS.get(re.sub(r"[\W_]+", "", given.lower()))
        if not (label and source and target):
            raise DebatewatchError(
                f"pair {number} needs two sentences and a label_value of support, attack or "
                f"no_relation (it has {given[:30]!r})."
            )
        pairs.append((source, target, label))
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
