"""Fallacies from outside the debates, mapped to the six types."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from debatewatch.core.corpora.origins import LOGIC, MAFALDA, Origin
from debatewatch.core.records import CorpusType

_LABELS: dict[CorpusType, str] = {
    "ad_hominem": "ad hominem; tu quoque; guilt by association",
    # ElecDeb60to20 counts popular opinion as an appeal to authority.
    "appeal_to_authority": """fallacy of credibility; appeal to (false) authority; ad populum;
        appeal to authority""",
    "appeal_to_emotion": """appeal to emotion; appeal to anger; appeal to fear; appeal to pity;
        appeal to positive emotion""",
    "false_cause": "false causality; causal oversimplification",
    "slippery_slope": "slippery slope",
}
_TYPES = {label.strip(): kind for kind, labels in _LABELS.items() for label in labels.split(";")}
_NO_FALLACY = ("none", "no fallacy")
LOGIC_FILES = ("edu_train.csv", "edu_dev.csv", "edu_test.csv")


class Labelled(NamedTuple):
    """No `type` means no fallacy."""

    text: str
    type: CorpusType | None


def type_of(label: str) -> CorpusType | None:
    return _TYPES.get(label.lower())


def _mapped(pairs: Iterator[tuple[str, str]]) -> Iterator[Labelled]:
    """Other kinds of fallacy are left out: they are neither examples nor counter-examples."""
    for text, label in pairs:
        if type_of(label) or label.lower() in _NO_FALLACY:
            yield Labelled(" ".join(text.split()), type_of(label))


def table(origin: Origin, data: Path | None, name: str) -> list[dict[str, str]]:
    text = (origin.open(data) / name).read_text("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def logic(data: Path | None) -> Iterator[Labelled]:
    rows = (row for name in LOGIC_FILES for row in table(LOGIC, data, name))
    return _mapped((row["source_article"], row["updated_label"]) for row in rows)


def mafalda(data: Path | None) -> Iterator[Labelled]:
    lines = (MAFALDA.open(data) / "gold_standard_dataset.jsonl").read_bytes().splitlines()
    return _mapped(
        (record["text"][start:end], label)
        for record in map(json.loads, lines)
        for start, end, label in record["labels"]
    )
