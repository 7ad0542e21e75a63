"""From the labels to a model's folder. Run again, it resumes."""

import collections
import dataclasses
import functools
import itertools
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import more_itertools
import numpy as np
import torch

from debatewatch.core.corpora import taught
from debatewatch.core.corpora.elecdeb import Archive, split_of
from debatewatch.core.corpora.overlap import Overlap
from debatewatch.core.corpora.taught import Labels, Taught
from debatewatch.core.folders import publishing
from debatewatch.core.models.context import CONTEXT_FILE
from debatewatch.core.models.detector import DetectorManifest, Network
from debatewatch.core.models.graph import CORES, CompiledGraph
from debatewatch.core.models.heads import ENCODER_FOLDER, Floats
from debatewatch.core.models.neutral_text import neutral_text
from debatewatch.core.progress import progress_bar
from debatewatch.core.records import CORPUS_TYPES, FALLACY_TYPES
from debatewatch.ray_jobs.training.detector import calibration
from debatewatch.ray_jobs.training.detector.batches import context_steps, encoder_steps
from debatewatch.ray_jobs.training.detector.learner import Learner
from debatewatch.ray_jobs.training.export import measure_scales
from debatewatch.ray_jobs.training.loop import DEVICE, fit, run_folder
from debatewatch.ray_jobs.training.recipe import Recipe

log = logging.getLogger(__name__)

_USUAL_FLAGS_PER_HOUR = 20
_BLOCK = 500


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


def learn_encoder(debates: Sequence[Taught], recipe: Recipe, run: Path) -> Learner:
    kinds = {kind for debate in debates for each in debate.labels for kind in each.types}
    model = Learner(recipe, debates, (*FALLACY_TYPES, *sorted(kinds - set(FALLACY_TYPES))))
    model.fit(encoder_steps(debates, recipe), model.encoder_loss, run / "encoder.pt")
    return model


def _vectors(texts: Sequence[str], encoder: Path, run: Path) -> dict[str, Floats]:
    """From the compiled encoder, so that the context network learns on what it will be given."""
    compiled, vectors = CompiledGraph(encoder, threads=1), dict[str, Floats]()

    def block_of(number: int, block: list[str]) -> Floats:
        file, draft = run / f"vectors-{number}.npy", run / f"partial-{number}.npy"
        if not file.exists():
            np.save(draft, [compiled(neutral_text(text)).mean(0) for text in block])
            draft.replace(file)
        found: Floats = np.load(file)
        return found

    blocks = list(more_itertools.chunked(texts, _BLOCK))
    with ThreadPoolExecutor(CORES) as pool:
        read = progress_bar(pool.map(block_of, itertools.count(), blocks), "Encoding", len(blocks))
        for block, found in zip(blocks, read, strict=True):
            vectors.update(zip(block, found, strict=True))
    return vectors


def learn_context(
    model: Learner, debates: Sequence[Taught], recipe: Recipe, encoder: Path, run: Path
) -> None:
    steps = context_steps(debates, recipe)
    loss = functools.partial(model.context_loss, _vectors(model.texts_in(steps), encoder, run))
    model.to(DEVICE)
    rate, checkpoint = recipe.context_learning_rate, run / "context.pt"
    fit(model.context, steps, loss, learning_rate=rate, seed=recipe.seed, checkpoint=checkpoint)
    model.cpu()
    counts = collections.Counter(each.corpus_type for d in debates for each in d.labels)
    prior = torch.tensor([counts[kind] + 1 for kind in CORPUS_TYPES]).log()
    model.context.alone.bias.data[-len(CORPUS_TYPES) :] -= recipe.prior_damping * prior


def train(
    archive: Archive, recipe: Recipe, output: Path, work: Path, own: Sequence[Taught] = ()
) -> None:
    """Learns from the train split and from the user's `own` labels, and calibrates on dev."""
    debates = learned_from(archive, recipe, own)
    # The archive's debates are calmer than today's, so the rate of flags is set on both kinds.
    recent = _recent(archive, recipe)
    run = run_folder(work, recipe, debates)
    model = learn_encoder(debates, recipe, run)

    with publishing(output) as draft:
        model.save_encoder(draft / ENCODER_FOLDER)
        spoken = [neutral_text(each.text) for debate in debates for each in debate.sentences]
        measure_scales(draft / ENCODER_FOLDER, spoken)
        learn_context(model, debates, recipe, draft / ENCODER_FOLDER, run)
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
