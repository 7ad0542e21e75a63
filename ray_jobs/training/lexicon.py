"""Fits the linear model of words."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse
from sklearn.linear_model import LogisticRegression

from debatewatch.core.models.heads import Heads
from debatewatch.core.models.lexicon import terms_of, weighted_terms
from debatewatch.core.models.neutral_text import neutral_text
from debatewatch.ray_jobs.training.examples import Example


def fit_lexicon(examples: Sequence[Example]) -> Heads:
    texts = [neutral_text(example.text) for example in examples]
    terms, counts = np.unique(np.concatenate(list(map(terms_of, texts))), return_counts=True)
    rarity = 1 + np.log(len(texts) / counts[counts > 1])
    heads = {"lexicon.terms": terms[counts > 1], "lexicon.rarity": rarity}
    rows, values = zip(*(weighted_terms(text, heads) for text in texts), strict=True)
    ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    arrays = np.concatenate(values), np.concatenate(rows).astype(np.int32), ends
    features = scipy.sparse.csr_array(arrays, shape=(len(texts), len(rarity)))
    fallacious = [example.fallacy is not None for example in examples]
    model = LogisticRegression(C=2, solver="liblinear").fit(features, fallacious)
    return heads | {"lexicon.weight": model.coef_[0]}
