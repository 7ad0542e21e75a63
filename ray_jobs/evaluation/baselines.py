"""The simple systems that a model has to beat."""

import itertools
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from debatewatch.core.corpora.elecdeb_labels import LabelledDebate
from debatewatch.core.records import Relation
from debatewatch.ray_jobs.evaluation.metrics import Predictions, Truth, best_threshold

Debates = Sequence[LabelledDebate]


def _texts(debates: Debates) -> list[str]:
    return [sentence.text for each in debates for sentence in each.sentences[: each.labelled]]


def chance(train: Debates, target: Debates) -> Predictions:
    """Flags everything, in random order, as the commonest type."""
    known, count = Truth.of(train), len(_texts(target))
    noise = np.random.default_rng(0).uniform(0, 1e-6, count)
    commonest = np.bincount(known.types[known.fallacious]).argmax()
    return Predictions(known.fallacious.mean() + noise, np.full(count, commonest), 0.0)


def tf_idf(train: Debates, dev: Debates, target: Debates) -> Predictions:
    """Logistic regression over word unigrams and bigrams."""
    known = Truth.of(train)
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    features = vectorizer.fit_transform(_texts(train))
    detector = LogisticRegression(C=2, max_iter=1000).fit(features, known.fallacious)
    typer = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    typer.fit(features[known.fallacious], known.types[known.fallacious])
    on_dev = detector.predict_proba(vectorizer.transform(_texts(dev)))[:, 1]
    unseen = vectorizer.transform(_texts(target))
    return Predictions(
        detector.predict_proba(unseen)[:, 1],
        typer.predict(unseen),
        best_threshold(Truth.of(dev).fallacious, on_dev),
    )


def supports_the_one_before(debate: LabelledDebate) -> list[Relation]:
    return [
        Relation(source=later.seq, target=earlier.seq, label="support", probability=1.0)
        for earlier, later in itertools.pairwise(debate.sentences)
    ]
