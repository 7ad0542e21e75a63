"""BM25 over passages sorted by date.

Its statistics count only the visible passages. With a library's, which count all, a document
from after a debate would change how the earlier ones rank.
"""

import collections
import functools
import math
import re
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy.sparse
import Stemmer
from numpy.typing import NDArray

from debatewatch.core.models.heads import Floats

TERMS = 1 << 22
_K1, _B = 1.2, 0.75
_STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been being but by can could did do
    does doing don for from going got had has have he her here him his how i if in into is it its
    just ll me more my no not now of on one or our out re said say she so some than that the their
    them then there these they think this those to uh up us ve very was we well were what when where
    which who why will with would you your supports attacks""".split()
)
_WORD = re.compile(r"\w\w+")


@functools.lru_cache(1 << 18)
def _term(word: str) -> int:
    return zlib.crc32(Stemmer.Stemmer("english", 0).stemWord(word).encode()) % TERMS


def terms_of(text: str) -> list[int]:
    """Hashed stems, so that a changed document needs no shared vocabulary rebuilt."""
    return [_term(word) for word in _WORD.findall(text.lower()) if word not in _STOP_WORDS]


def count_terms(texts: Iterable[str]) -> scipy.sparse.csr_array:
    terms: list[int] = []
    counts: list[int] = []
    ends = [0]
    for text in texts:
        counted = collections.Counter(terms_of(text))
        terms += counted
        counts += counted.values()
        ends.append(len(terms))
    arrays = np.array(counts, np.uint16), np.array(terms, np.int32), np.array(ends, np.int32)
    return scipy.sparse.csr_array(arrays, shape=(len(ends) - 1, TERMS))


def scores(
    query: str, postings: scipy.sparse.csc_array, lengths: NDArray[Any], first: int = 0
) -> Floats:
    """The score of each of the first `len(lengths)` passages. Those before `first` get none."""
    visible, spans = len(lengths), []
    bounds = np.array([first, visible], postings.indices.dtype)
    for term in sorted(set(terms_of(query))):
        start, stop = postings.indptr[term : term + 2].tolist()
        old, held = postings.indices[start:stop].searchsorted(bounds).tolist()
        spans.append((slice(start + old, start + held), held))
    if not (spans and visible):
        return np.zeros(visible, np.float32)
    rows = np.concatenate([postings.indices[span] for span, _ in spans])
    counts = np.concatenate([postings.data[span] for span, _ in spans], dtype=np.float32)
    rarities = np.array([math.log1p((visible - n + 0.5) / (n + 0.5)) for _, n in spans], np.float32)
    rarity = rarities.repeat([span.stop - span.start for span, _ in spans])
    damping = _K1 * (1 - _B + _B * lengths[rows] / max(float(lengths.mean()), 1.0))
    total = np.zeros(visible, np.float32)
    np.add.at(total, rows, rarity * counts * (_K1 + 1) / (counts + damping))
    return total
