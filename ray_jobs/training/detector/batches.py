"""The steps of a training run: stretches of debates, each sentence with its window."""

import collections
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import more_itertools

from debatewatch.core.corpora.taught import Taught
from debatewatch.core.models.neutral_text import STAND_IN, as_caption
from debatewatch.core.records import Window
from debatewatch.ray_jobs.training.recipe import Recipe

# Varied stand-ins teach the encoder to ignore the names that no list covers.
_STAND_INS = (STAND_IN,) * 4 + tuple("Okafor Larsen Patel Moreno Novak Chen Weiss Byrne".split())
# A stretch shares its context among its sentences, and several in a step vary the step.
_STRETCH = 32
_WITHOUT_ROLES = _WITHOUT_SPEAKERS = 0.08


class Guise(NamedTuple):
    """How a debate might have reached the monitor."""

    captioned: bool
    roles: bool
    speakers: bool


class Stretch(NamedTuple):
    debate: int
    seqs: range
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


def _stretches(debates: Sequence[Taught], recipe: Recipe, rng: random.Random) -> Iterator[Stretch]:
    for number, debate in enumerate(debates):
        known = [seq for seq, each in enumerate(debate.labels) if each.known]
        # A fresh offset each epoch moves the cuts.
        offset = 0 if debate.written else rng.randrange(_STRETCH)
        for seqs in more_itertools.map_reduce(known, lambda s: (s + offset) // _STRETCH).values():  # noqa: B023
            speakers = rng.random() > _WITHOUT_SPEAKERS
            roles = speakers and rng.random() > _WITHOUT_ROLES
            guise = Guise(rng.random() < recipe.caption_share, roles, speakers)
            yield Stretch(number, range(seqs[0], seqs[-1] + 1), guise, rng.choice(_STAND_INS))


def plan_steps(debates: Sequence[Taught], recipe: Recipe) -> list[tuple[Stretch, ...]]:
    rng, steps = random.Random(recipe.seed), list[tuple[Stretch, ...]]()
    for _ in range(recipe.epochs):
        stretches = list(_stretches(debates, recipe, rng))
        rng.shuffle(stretches)
        steps += more_itertools.constrained_batches(
            stretches, recipe.batch_size, get_len=lambda each: len(each.seqs), strict=False
        )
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
