"""Fallacies from LOGIC and MAFALDA, mapped to the six types."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from core.corpora.origins import LOGIC, MAFALDA
from core.records import FallacyType

_LABELS: dict[FallacyType, tuple[str, ...]] = {
    "ad_hominem": ("ad hominem", "tu quoque", "guilt by association"),
    # ElecDeb60to20 counts popular opinion as an appeal to authority.
    "appeal_to_authority": ("fallacy of credibility", "appeal to (false) authority", "ad populum"),
    "appeal_to_emotion": (
        "appeal to emotion",
        "appeal to anger",
        "appeal to fear",
        "appeal to pity",
        "appeal to positive emotion",
    ),
    "false_cause": ("false causality", "causal oversimplification"),
    "slippery_slope": ("slippery slope",),
}
_TYPES = {label: kind for kind, labels in _LABELS.items() for label in labels}


class Exemplar(NamedTuple):
    text: str
    type: FallacyType
    credit: str
    url: str


def load_exemplars(data: Path | None) -> Iterator[Exemplar]:
    logic = LOGIC.open(data)
    for name in ("edu_train.csv", "edu_dev.csv", "edu_test.csv"):
        for row in csv.DictReader(io.StringIO((logic / name).read_text("utf-8"))):
            if kind := _TYPES.get(row["updated_label"]):
                yield Exemplar(row["source_article"], kind, "LOGIC (Jin et al. 2022)", LOGIC.url)
    for line in (MAFALDA.open(data) / "gold_standard_dataset.jsonl").read_bytes().splitlines():
        record = json.loads(line)
        for start, end, label in record["labels"]:
            if kind := _TYPES.get(label.lower()):
                text = record["text"][start:end]
                yield Exemplar(text, kind, "MAFALDA (Helwe et al. 2024)", MAFALDA.url)
