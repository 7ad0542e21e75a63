"""From the labels to a model's folder. Run again, it resumes."""

import collections
import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

import torch

from debatewatch.core.corpora import taught
from debatewatch.core.corpora.elecdeb import Archive, split_of
from debatewatch.core.corpora.overlap import Overlap
from debatewatch.core.corpora.taught import Labels, Taught
from debatewatch.core.folders import publishing
from debatewatch.core.models.context import CONTEXT_FILE
from debatewatch.core.models.detector import DetectorManifest, Network
from debatewatch.core.models.heads import ENCODER_FOLDER
from debatewatch.core.records import CORPUS_TYPES, FALLACY_TYPES
from debatewatch.ray_jobs.training.detector import calibration
from debatewatch.ray_jobs.training.detector.batches import plan_steps
from debatewatch.ray_jobs.training.detector.learner import Learner
from debatewatch.ray_jobs.training.loop import run_folder
from debatewatch.ray_jobs.training.recipe import Recipe

log = logging.getLogger(__name__)

_USUAL_FLAGS_PER_HOUR = 20


def _recent(archive: Archive, recipe: Recipe) -> list[Taught]:
    return taught.editor_dev(archive) if recipe.beyond_the_archive else []


def _not_held_out(own: Sequence[Taught], archive: Archive, recipe: Recipe) -> list[Taught]:
    """A user may have labelled any debate, under any name."""
    days = (day for day in archive.dates if split_of(day) != "train")
    spoken = Overlap(
        [each.text for day in days for each in archive.fragments(day)]
        + [each.text for debate in _recent(archive, recipe) for each in debate.sentences]
    )
    usable = [
        dataclasses.replace(
            debate,
            labels=[
                Labels() if labels.known and sentence.text in spoken else labels
                for sentence, labels in zip(debate.sentences, debate.labels, strict=True)
            ],
        )
        for debate in own
    ]
    kept, given = (sum(x.known for d in side for x in d.labels) for side in (usable, own))
    log.info("Learning from %d of your %d labelled sentences; the rest are held out", kept, given)
    return usable


def learned_from(archive: Archive, recipe: Recipe, own: Sequence[Taught] = ()) -> list[Taught]:
    debates = taught.archived(archive, "train")
    if recipe.beyond_the_archive:
        debates += taught.primaries(archive) + taught.written_exchanges()
    return debates + (_not_held_out(own, archive, recipe) * recipe.own_repeats if own else [])


def learn(debates: Sequence[Taught], recipe: Recipe, work: Path) -> Learner:
    labels = [each for debate in debates for each in debate.labels]
    own_types = sorted({kind for each in labels for kind in each.types} - set(FALLACY_TYPES))
    model = Learner(recipe, debates, (*FALLACY_TYPES, *own_types))
    checkpoint = run_folder(work, recipe, debates) / "detector.pt"
    model.fit(plan_steps(debates, recipe), model.loss, checkpoint)
    counts = collections.Counter(each.corpus_type for each in labels)
    prior = torch.tensor([counts[kind] + 1 for kind in CORPUS_TYPES]).log()
    model.context.alone.bias.data[-len(CORPUS_TYPES) :] -= recipe.prior_damping * prior
    return model


def train(
    archive: Archive, recipe: Recipe, output: Path, work: Path, own: Sequence[Taught] = ()
) -> None:
    """Learns from the train split and from the user's `own` labels, and calibrates on dev."""
    debates = learned_from(archive, recipe, own)
    # The archive's debates are calmer than today's, so the rate of flags is set on both kinds.
    recent = _recent(archive, recipe)
    model = learn(debates, recipe, work)

    with publishing(output) as draft:
        model.save_encoder(draft / ENCODER_FOLDER)
        model.context.export(draft / CONTEXT_FILE)
        network = Network(draft)
        dev = [calibration.Read.by(network, each) for each in taught.archived(archive, "dev")]
        chances = calibration.calibrations(dev)
        paced = dev + [calibration.Read.by(network, each) for each in recent]
        points = calibration.operating_points(paced, chances["priority"])
        (usual,) = (each for each in points if each.flags_per_hour == _USUAL_FLAGS_PER_HOUR)
        relation_threshold, denial_threshold = calibration.relation_thresholds(dev)
        DetectorManifest(
            flag_threshold=usual.threshold,
            probability_threshold=calibration.probability_threshold(dev, chances["probability"]),
            relation_threshold=relation_threshold,
            denial_threshold=denial_threshold,
            operating_points=points,
            calibrations=chances,
            types=model.types,
            recipe=recipe.model_dump(),
            trained_on=sorted({debate.name for debate in debates if not debate.written}),
        ).save(draft)
