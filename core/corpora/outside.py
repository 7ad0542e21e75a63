"""Fallacies from outside the debates, mapped to the six types."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from debatewatch.core.corpora.origins import ARGOTARIO, COCOLOFA, LOGIC, MAFALDA, Origin
from debatewatch.core.records import CorpusType

_LABELS: dict[CorpusType, str] = {
    "ad_hominem": "ad hominem; tu quoque; guilt by association; name_calling,labeling",
    # ElecDeb60to20 counts popular opinion as an appeal to authority.
    "appeal_to_authority": """fallacy of credibility; appeal to (false) authority; ad populum;
        appeal to authority; appeal to majority; irrelevant authority; appeal_to_authority""",
    "appeal_to_emotion": """appeal to emotion; appeal to anger; appeal to fear; appeal to pity;
        appeal to positive emotion; loaded_language; appeal_to_fear-prejudice; flag-waving""",
    "false_cause": "false causality; causal oversimplification; causal_oversimplification",
    "slippery_slope": "slippery slope",
    "slogan": "slogans",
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


def cocolofa(data: Path | None) -> Iterator[Labelled]:
    return _mapped(
        (comment["comment"], comment["fallacy"])
        for name in ("dev.json", "test.json")
        for article in json.loads((COCOLOFA.open(data) / name).read_bytes())
        for comment in article["comments"]
    )


def argotario(data: Path | None) -> Iterator[Labelled]:
    lines = (ARGOTARIO.open(data) / "arguments-en-2018-01-15.tsv").read_text("utf-8").splitlines()
    # Its cells are not quoted, and a few hold line breaks.
    rows = (line.split("\t") for line in lines[1:])
    return _mapped((row[8], row[5]) for row in rows if len(row) == 9)
