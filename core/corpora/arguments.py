"""Arguments with templates and slots: Flee the Flaw's, and the project's model-made ones."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, cast

from debatewatch.core.corpora.origins import FLEE_THE_FLAW, LOGIC
from debatewatch.core.corpora.outside import LOGIC_FILES, table
from debatewatch.core.explanations.templates import EFFECTS, PATTERNS, Effect
from debatewatch.core.records import FallacyType

_TYPES: dict[str, FallacyType] = {
    "false dilemma": "false_dilemma",
    "faulty generalization": "faulty_generalization",
    "false causality": "false_cause",
    "fallacy of credibility": "appeal_to_authority",
}
_SLOT_COLUMNS = {1: "{}_annotator 1", 2: "{}_annotator_2"}
_MARKED = re.compile(r"\{([\w']+)\|(.+?)\}")
_EFFECT = re.compile(r"([+-](?:good|bad)|none) ")
# UTF-8 that was read as Windows-1252. A closing quote has lost its last byte in some rows.
_GARBLED = {"â€™": "’", "â€˜": "‘", "â€œ": "“", "â€”": "—", "â€“": "–", "â€¦": "…", "â€\x9d": "”"}


class Argument(NamedTuple):
    """No `type` means no fallacy. The corpus's slots are not always the text's own words."""

    text: str
    type: FallacyType | None
    effect: Effect | None
    slots: dict[str, str]


def _mended(text: str) -> str:
    for garbled, meant in _GARBLED.items():
        text = text.replace(garbled, meant)
    return " ".join(text.replace("â€", "”").split())


def flee_the_flaw(
    data: Path | None, split: Literal["Train", "Dev"], annotator: int = 1
) -> list[Argument]:
    arguments = []
    for row in table(FLEE_THE_FLAW, data, "ftf_dataset.csv"):
        if row["Split"] == split:
            kind = _TYPES[row["fallacy_type"].lower()]
            cells = {
                slot: _mended(row[_SLOT_COLUMNS[annotator].format(slot.lower())])
                for slot in ("A", "A'", "C", "C'", "X")
            }
            if kind == "false_cause" and not cells["C"]:
                cells["C"] = cells["A'"]
            effect = PATTERNS[kind].effect(int(row[f"template_annotator_{annotator}"]))
            slots = {slot: cells[slot] for slot in PATTERNS[kind].logic if cells[slot]}
            arguments.append(Argument(_mended(row["input_text"]), kind, effect, slots))
    return arguments


def _lines(name: str) -> Iterator[str]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return (line for line in lines if line and not line.startswith("#"))


def _effect(word: str) -> Effect | None:
    return next((effect for effect in EFFECTS if effect == word), None)


def model_written() -> Iterator[Argument]:
    kind = None
    for line in _lines("model-written.txt"):
        if line.startswith("["):
            kind = None if line == "[none]" else cast(FallacyType, line[1:-1])
            continue
        marked = _EFFECT.match(line)
        text = line[marked.end() :] if marked else line
        slots = dict(reversed(_MARKED.findall(text)))
        yield Argument(_MARKED.sub(r"\2", text), kind, marked and _effect(marked[1]), slots)


def model_labelled(data: Path | None) -> Iterator[Argument]:
    """LOGIC arguments that are in neither split of Flee the Flaw."""
    rows = {name: table(LOGIC, data, name) for name in LOGIC_FILES}
    for name, number, effect, *places in map(str.split, _lines("model-labelled.txt")):
        row = rows[name][int(number)]
        text = " ".join(row["source_article"].split())
        spans = (re.split("[=:]", place) for place in places)
        slots = {slot: text[int(start) : int(end)] for slot, start, end in spans}
        yield Argument(text, _TYPES[row["updated_label"]], _effect(effect), slots)
