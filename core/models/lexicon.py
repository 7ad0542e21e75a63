"""A linear model of words and word pairs. It errs differently from the encoder, at little cost."""

import itertools
import re
import zlib

import numpy as np
from numpy.typing import NDArray

from debatewatch.core.models.heads import Floats, Heads

_STEM = 5


def terms_of(text: str) -> NDArray[np.uint32]:
    words = re.findall(r"\w+", text.lower())
    pairs = map(" ".join, itertools.pairwise(words))
    terms = (*words, *pairs, *(f"{word[:_STEM]}-" for word in words))
    return np.unique(np.array([zlib.crc32(term.encode()) for term in terms], np.uint32))


def weighted_terms(text: str, heads: Heads) -> tuple[NDArray[np.intp], Floats]:
    """The known terms' rows, with their rarities scaled to unit length."""
    known, terms = heads["lexicon.terms"], terms_of(text)
    rows = np.minimum(np.searchsorted(known, terms), len(known) - 1)
    rows = rows[known[rows] == terms]
    rarities = heads["lexicon.rarity"][rows]
    return rows, rarities / max(float(np.linalg.norm(rarities)), 1e-9)


def lexical_score(text: str, heads: Heads) -> float:
    rows, values = weighted_terms(text, heads)
    return float(values @ heads["lexicon.weight"][rows])
