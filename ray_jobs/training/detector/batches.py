"""The steps of a training run: which sentences, and in what guise."""

import collections
import random
from collections.abc import Sequence
from typing import NamedTuple

import more_itertools

from debatewatch.core.corpora.taught import Labels, Taught
from debatewatch.core.models.neutral_text import STAND_IN, as_caption
from debatewatch.core.records import Window
from debatewatch.ray_jobs.training.recipe import Recipe

# Varied stand-ins teach the encoder to ignore the names that no list covers.
_STAND_INS = (STAND_IN,) * 4 + tuple("Okafor Larsen Patel Moreno Novak Chen Weiss Byrne".split())
_LIKELY = 0.17
_WITHOUT_ROLES = _WITHOUT_SPEAKERS = 0.08


class Guise(NamedTuple):
    """How a debate might have reached the monitor."""

    captioned: bool
    roles: bool
    speakers: bool


class Draw(NamedTuple):
    debate: int
    seq: int
    guise: Guise
    stand_in: str


def windows_in_guise(debate: Taught, guise: Guise) -> list[Window]:
    hidden: dict[str, str | None] = {} if guise.roles else {"role": "unknown"}
    hidden |= {} if guise.speakers else {"speaker": None}
    sentences = [
        each.model_copy(
            update=hidden | ({"text": as_caption(each.text)} if guise.captioned else {})
        )
        for each in debate.sentences
    ]
    return list(Taught(debate.name, sentences, debate.labels).windows())


def _guise(recipe: Recipe, rng: random.Random, *, captioned: bool | None = None) -> Guise:
    speakers = rng.random() > _WITHOUT_SPEAKERS
    roles = speakers and rng.random() > _WITHOUT_ROLES
    return Guise(
        rng.random() < recipe.caption_share if captioned is None else captioned, roles, speakers
    )


def _interest(labels: Labels) -> float:
    """How likely anyone thought the sentence a fallacy."""
    styled = labels.styled.chance / 2 if labels.styled else 0
    return max(labels.priority or 0, styled, bool(labels.fallacious))


def encoder_steps(debates: Sequence[Taught], recipe: Recipe) -> list[list[Draw]]:
    """For the encoder. Each epoch has every likely fallacy, and a fresh share of the rest."""
    rng, steps = random.Random(recipe.seed), list[list[Draw]]()
    for _ in range(recipe.epochs):
        drawn = [
            Draw(number, seq, _guise(recipe, rng), rng.choice(_STAND_INS))
            for number, debate in enumerate(debates)
            for seq, labels in enumerate(debate.labels)
            if labels.known
            and rng.random() < recipe.plain_share + (_interest(labels) / _LIKELY) ** 2
        ]
        rng.shuffle(drawn)
        steps += more_itertools.chunked(drawn, recipe.batch_size)
    return steps


def context_steps(debates: Sequence[Taught], recipe: Recipe) -> list[list[Draw]]:
    """For the context network. A sentence keeps one spelling, so that it is encoded once."""
    rng, steps = random.Random(recipe.seed), list[list[Draw]]()
    captioned = [rng.random() < recipe.caption_share for _ in debates]
    known = [
        (number, seq)
        for number, debate in enumerate(debates)
        for seq, labels in enumerate(debate.labels)
        if labels.known
    ]
    for _ in range(recipe.context_epochs):
        drawn = [
            Draw(n, seq, _guise(recipe, rng, captioned=captioned[n]), STAND_IN)
            for n, seq in rng.sample(known, len(known))
        ]
        steps += more_itertools.chunked(drawn, recipe.context_batch_size)
    return steps


def party_scales(debates: Sequence[Taught], strength: float) -> dict[str | None, float]:
    """What to multiply each party's odds by, so that the labels blame every party as often."""
    chances = collections.defaultdict(list)
    for each in (each for debate in debates for each in debate.labels):
        if each.party and each.priority is not None:
            chances[each.party].append(each.priority)
    rates = {party: sum(own) / len(own) for party, own in chances.items()}
    mean = sum(map(sum, chances.values())) / max(sum(map(len, chances.values())), 1)
    return {party: (mean / rate) ** strength for party, rate in rates.items()}
