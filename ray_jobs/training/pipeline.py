"""`debatewatch train`: from the corpus to a model folder. Run again, it resumes."""

import collections
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from debatewatch.core.corpora.elecdeb import Archive, split_of
from debatewatch.core.corpora.elecdeb_labels import LabelledDebate, load_debate
from debatewatch.core.corpora.overlap import Overlap
from debatewatch.core.folders import publishing
from debatewatch.core.models.detector import DetectorManifest
from debatewatch.core.models.graph import CompiledGraph
from debatewatch.core.models.heads import ENCODER_FOLDER, HEADS_FILE, Heads
from debatewatch.core.records import CORPUS_TYPES
from debatewatch.ray_jobs.evaluation.metrics import Truth, best_threshold
from debatewatch.ray_jobs.training import heads as fitting
from debatewatch.ray_jobs.training.encoder import MultiTaskEncoder, train_encoder
from debatewatch.ray_jobs.training.examples import Example, examples_of
from debatewatch.ray_jobs.training.lexicon import fit_lexicon
from debatewatch.ray_jobs.training.loop import run_folder
from debatewatch.ray_jobs.training.outside_examples import outside_examples
from debatewatch.ray_jobs.training.recipe import Recipe

log = logging.getLogger(__name__)


def _sentence_heads(model: MultiTaskEncoder, examples: Sequence[Example], recipe: Recipe) -> Heads:
    heads = {
        name: weight.numpy()
        for name, weight in model.heads.state_dict().items()
        if not name.startswith(("subtypes", "span"))
    }
    counts = collections.Counter(example.fallacy.type for example in examples if example.fallacy)
    prior = np.log([counts[name] + 1 for name in CORPUS_TYPES])
    damped = heads["types.bias"] - recipe.prior_damping * prior
    return {**heads, "types.bias": damped, **fit_lexicon(examples)}


def _relation_debates(debates: Sequence[LabelledDebate], count: int) -> list[LabelledDebate]:
    """Those that the encoder saw least of, since their vectors look like a new debate's."""
    return sorted((each for each in debates if each.argued), key=lambda each: each.labelled)[:count]


def _not_held_out(reviewed: Sequence[Example], archive: Archive) -> list[Example]:
    """An editor may have reviewed any debate, under any name."""
    held_out = (day for day in archive.dates if split_of(day) != "train")
    spoken = Overlap(each.text for day in held_out for each in archive.fragments(day))
    usable = [each for each in reviewed if each.text not in spoken]
    log.info("Learning from %d of %d reviewed sentences", len(usable), len(reviewed))
    return usable


def train(
    archive: Archive, recipe: Recipe, output: Path, work: Path, reviewed: Sequence[Example] = ()
) -> None:
    """Learns from the train split and from `reviewed`, and calibrates on dev."""
    splits = {
        split: [load_debate(archive, date) for date in archive.dates if split_of(date) == split]
        for split in ("train", "dev")
    }
    outside = outside_examples(archive) if recipe.outside_corpora else {}
    examples = examples_of(splits["train"]) + outside.pop("model-written", [])
    examples += _not_held_out(reviewed, archive) if reviewed else []
    warm_up = [example for corpus in outside.values() for example in corpus]
    run = run_folder(work, recipe, [(each.text, each.fallacy) for each in examples + warm_up])

    model = train_encoder(examples, warm_up, recipe, run / "encoder.pt")
    with publishing(output) as draft:
        model.save_encoder(draft / ENCODER_FOLDER)
        encoder = CompiledGraph(draft / ENCODER_FOLDER)
        heads = dict(_sentence_heads(model, examples, recipe))
        related = _relation_debates(splits["train"], recipe.relation_debates)
        encoded = [fitting.encode(debate, encoder, heads, run) for debate in related]
        dev = [fitting.encode(debate, encoder, heads, run) for debate in splits["dev"]]

        heads |= fitting.fit_relations(encoded, recipe.seed)
        relation_threshold = fitting.choose_relation_threshold(dev, heads)
        calibration, chances = fitting.calibrate(dev)
        stored = {
            name: np.ascontiguousarray(each, np.float32 if each.dtype.kind == "f" else each.dtype)
            for name, each in {**heads, **calibration}.items()
        }
        safetensors.numpy.save_file(stored, draft / HEADS_FILE)
        learned = [each for each in splits["train"] if each.labelled] + related
        DetectorManifest(
            flag_threshold=best_threshold(Truth.of(splits["dev"]).fallacious, chances),
            relation_threshold=relation_threshold,
            operating_points=fitting.operating_points(splits["dev"], chances),
            recipe=recipe.model_dump(),
            trained_on=sorted({str(debate.date) for debate in learned}),
        ).save(draft)
