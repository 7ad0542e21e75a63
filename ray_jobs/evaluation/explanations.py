"""Scores an explainer on Flee the Flaw's Dev split, and describes the corpus."""

import collections
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from debatewatch.core.corpora.arguments import Argument, flee_the_flaw
from debatewatch.core.corpora.elecdeb_labels import letters_and_digits
from debatewatch.core.corpora.overlap import words_of
from debatewatch.core.explanations.explainer import Explains
from debatewatch.core.explanations.templates import LOGIC_SLOTS, NONE_FITS, PATTERNS
from debatewatch.core.progress import progress_bar

Answer = tuple[int | None, dict[str, str]]
# Robbani et al. 2024: table 4, then tables 1 and 2.
PAPER_BEST = {"template": 0.47, "exact_slots": 0.23, "joint": 0.11}
_PAPER_CORPUS = {
    "false_dilemma": (0.44, 0.63, 0.90, 0.91),
    "faulty_generalization": (0.36, 0.40, 0.68, 0.76),
    "false_cause": (0.65, 0.71, 0.95, 0.96),
    "appeal_to_authority": (0.49, 0.58, 0.64, 0.83),
}
_CORPUS_MEASURES = ("alpha", "ac1", "coverage_1", "coverage_2")


def annotated(argument: Argument) -> Answer:
    assert argument.type is not None
    return PATTERNS[argument.type].template(argument.effect), argument.slots


def _overlap(one: str, other: str) -> float:
    ours, theirs = collections.Counter(words_of(one)), collections.Counter(words_of(other))
    total = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / total if total else 1.0


def _agreement(given: Answer, gold: Answer) -> tuple[bool, bool, bool]:
    """On the template; on that and every slot exactly; on that and every slot by half."""
    same = given[0] == gold[0]
    pairs = [(given[1].get(slot, ""), gold[1].get(slot, "")) for slot in LOGIC_SLOTS]
    exact = all(letters_and_digits(one) == letters_and_digits(other) for one, other in pairs)
    return same, same and exact, same and all(_overlap(*pair) > 0.5 for pair in pairs)


def measures(answers: Sequence[Answer], *golds: Sequence[Answer]) -> dict[str, float]:
    """With several annotators, agreeing with any one counts. Slots count where templates agree."""
    marks = np.array([list(map(_agreement, answers, gold)) for gold in golds])
    filled = np.array([[template != NONE_FITS for template, _ in gold] for gold in golds])
    template, joint, partial = marks.any(0).mean(0)
    values = {
        "template": template,
        "exact_slots": joint / max(template, 1e-9),
        "partial_slots": partial / max(template, 1e-9),
        "joint": joint,
        "useful": (marks[..., 2] & filled).any(0).sum() / max(filled.any(0).sum(), 1),
    }
    return {name: round(float(value), 3) for name, value in values.items()}


def answers_of(explainer: Explains, arguments: Sequence[Argument]) -> list[Answer]:
    found = (
        explainer.explain(each.text, each.type) for each in progress_bar(arguments, "Explaining")
    )
    return [(each.template, each.slots) for each in found]


def evaluate_explainer(explainer: Explains, data: Path | None) -> list[dict[str, Any]]:
    dev, again = (flee_the_flaw(data, "Dev", n) for n in (1, 2))
    first, second = list(map(annotated, dev)), list(map(annotated, again))
    answers = answers_of(explainer, dev)
    systems = {
        "always template 5": measures([(NONE_FITS, {})] * len(dev), first),
        "the paper's best, by its own scorer": PAPER_BEST,
        "annotator 2": measures(second, first),
        "this explainer": measures(answers, first),
        "this explainer, against either annotator": measures(answers, first, second),
    }
    return [{"system": name} | values for name, values in systems.items()]


def agreement(pairs: Sequence[tuple[int | None, int | None]]) -> tuple[float, float]:
    """Krippendorff's alpha and Gwet's AC1, for two annotators and five nominal choices."""
    observed = float(np.mean([one == other for one, other in pairs]))
    counts = np.array(list(collections.Counter(each for pair in pairs for each in pair).values()))
    total = counts.sum()
    by_chance = (counts * (counts - 1)).sum() / (total * (total - 1))
    gwet = (counts / total * (1 - counts / total)).sum() / (NONE_FITS - 1)
    return (observed - by_chance) / (1 - by_chance), (observed - gwet) / (1 - gwet)


def describe_corpus(data: Path | None) -> list[dict[str, Any]]:
    """Over all 400 arguments, each figure beside the paper's."""
    first, second = (
        [*flee_the_flaw(data, "Train", n), *flee_the_flaw(data, "Dev", n)] for n in (1, 2)
    )
    rows = []
    for kind, published in _PAPER_CORPUS.items():
        pairs = [
            (annotated(one)[0], annotated(other)[0])
            for one, other in zip(first, second, strict=True)
            if one.type == kind
        ]
        ours = (*agreement(pairs), *np.mean(np.array(pairs) != NONE_FITS, axis=0))
        row: dict[str, Any] = {"corpus": kind}
        for name, value, theirs in zip(_CORPUS_MEASURES, ours, published, strict=True):
            row |= {name: round(float(value), 2), f"paper_{name}": theirs}
        rows.append(row)
    return rows
