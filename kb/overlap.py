"""What a claim and a passage have in common, whatever else the knowledge base holds."""

import datetime
import functools
import math
import re
from collections.abc import Sequence

import numpy as np
import simsimd

from debatewatch.core.queries import Claim
from debatewatch.kb.documents import Passage
from debatewatch.kb.embedders import static_embedder
from debatewatch.kb.ranker import Features, Values
from debatewatch.kb.rerankers import WordPieces

_FIGURE = re.compile(r"\d+(?:\.\d+)?")
_CAPITALISED = re.compile(r"(?<![.?!:\"“] )(?<= )[A-Z][a-zA-Z]{2,}")
# Enough for "Afghanistan" to match "Afghan", and "Russia" "Russian".
_NAME_LETTERS = 5
_KINDRED, _MOST_KINDRED = 0.7, 3
_YEAR = re.compile(r"(19|20)\d\d")
# A search with no date has no recent past, and all passages count as this many days old.
_UNKNOWN_AGE = 365


def figures_in(text: str) -> set[str]:
    return set(_FIGURE.findall(text.replace(",", "")))


def names_in(text: str) -> set[str]:
    return {name[:_NAME_LETTERS] for name in _CAPITALISED.findall(text)}


def log_age(days: Values, before: datetime.date | None) -> Values:
    """Days are ordinals. An undated passage is timeless rather than ancient."""
    ages = np.where(days > 0, before.toordinal() - days, _UNKNOWN_AGE) if before else _UNKNOWN_AGE
    logs: Values = np.log(ages + np.full(len(days), 10.0))
    return logs


class _Vocabulary:
    """The static embedder's tokens: the length of a token's vector says how telling it is."""

    def __init__(self) -> None:
        embedder = static_embedder()
        self._pieces, self._table = WordPieces(embedder.tokenizer), embedder.table
        self._token = embedder.tokenizer.id_to_token
        self._weights = np.maximum(np.linalg.norm(self._table, axis=1), 1e-9)

    def tokens(self, text: str) -> tuple[Values, Values]:
        """The unit vector of each distinct token, and its share of the text's weight."""
        ids = sorted(set(self._pieces(text))) or [0]
        weights = self._weights[ids]
        return self._table[ids] / weights[:, None], weights / weights.sum()

    def kindred(self, word: str) -> list[str]:
        ids = self._pieces(word)
        if len(ids) != 1:
            return [word]
        alike = np.einsum("ij,j->i", self._table, self._table[ids[0]]) / self._weights
        close = np.flatnonzero(alike > _KINDRED * self._weights[ids[0]])
        closest = close[np.argsort(-alike[close])][:_MOST_KINDRED]
        return [word, *filter(None, map(self._token, closest.tolist()))]


_vocabulary = functools.cache(_Vocabulary)
_kindred = functools.lru_cache(4096)(lambda name: _vocabulary().kindred(name))


def kindred_names(text: str) -> list[str]:
    """Its names and the words that mean much the same, as "Chinese" does for "China"."""
    return [word for name in _CAPITALISED.findall(text) for word in _kindred(name)]


def _columns(rows: Sequence[dict[str, float]]) -> Features:
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def particulars(
    claim: Claim, passages: Sequence[Passage], before: datetime.date | None
) -> Features:
    """Figures, names and dates, which encoders blur."""
    figures, names = figures_in(claim.text), names_in(claim.text)
    years = set(filter(_YEAR.fullmatch, figures))

    def compare(passage: Passage) -> dict[str, float]:
        text = passage.titled_text
        named = sum(name in text for name in names)
        shared = min(len((figures - years) & figures_in(passage.text)), 2) if figures else 0
        return {
            "figures_shared": shared,
            # A figure alone is most often a coincidence.
            "figure_and_name": shared > 0 and named > 0,
            "year_shared": any(year in passage.date or year in text for year in years),
            "names_missing": min(len(names) - named, 3),
            "length": math.log1p(len(passage.text.split())),
        }

    days = np.array([each.day for each in passages], float)
    return _columns(list(map(compare, passages))) | {"age": log_age(days, before)}


def coverage(claim: Claim, passages: Sequence[Passage]) -> Features:
    """How much of each text has a word of like meaning in the other."""
    tokens = _vocabulary().tokens
    said, said_weights = tokens(claim.text)
    whole, whole_weights = tokens(claim.unnamed(claim.whole))
    asked = np.concatenate([said, whole])

    def compare(passage: Passage) -> dict[str, float]:
        written, weights = tokens(passage.titled_text)
        # Not by BLAS, whose idle threads would spin against the models'.
        alike = np.asarray(simsimd.cdist(asked, written, "dot"))
        matched = alike.max(axis=1)
        return {
            "claim_covered": matched[: len(said)] @ said_weights,
            "whole_covered": matched[len(said) :] @ whole_weights,
            "passage_covered": alike.max(axis=0) @ weights,
        }

    return _columns(list(map(compare, passages)))
