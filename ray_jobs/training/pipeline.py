"""`debatewatch train`: from the corpus to a model folder. Run again, it resumes."""

import collections
import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import peft
import safetensors.numpy
import transformers

from core.corpora.elecdeb import Archive, split_of
from core.corpora.elecdeb_labels import LabelledDebate, load_debate
from core.folders import publishing
from core.models.detector import ENCODER_FOLDER, HEADS_FILE, DetectorManifest, Heads
from core.models.graph import ADAPTER_CONFIG_FILE, ADAPTER_FILE, CompiledGraph
from core.records import FALLACY_TYPES
from ray_jobs.training import heads as fitting
from ray_jobs.training.encoder import (
    MAX_TOKENS,
    Example,
    MultiTaskEncoder,
    examples_of,
    train_encoder,
)
from ray_jobs.training.export import export_graph, pin
from ray_jobs.training.recipe import Recipe

log = logging.getLogger(__name__)


def _save_encoder(model: MultiTaskEncoder, recipe: Recipe, folder: Path) -> None:
    base = transformers.AutoModel.from_pretrained(
        recipe.base, add_pooling_layer=False, attn_implementation="eager"
    )
    export_graph(base, pin(recipe.base), MAX_TOKENS, folder)
    adapter = peft.get_peft_model_state_dict(model.adapted)
    halved = {name: weight.half().numpy() for name, weight in adapter.items()}
    safetensors.numpy.save_file(halved, folder / ADAPTER_FILE)
    config = model.adapted.peft_config["default"].to_dict() | {
        "base_model_name_or_path": recipe.base
    }
    (folder / ADAPTER_CONFIG_FILE).write_text(json.dumps(config, default=sorted, indent=1), "utf-8")


def _sentence_heads(model: MultiTaskEncoder, examples: Sequence[Example], recipe: Recipe) -> Heads:
    heads = {
        name: weight.numpy()
        for name, weight in model.heads.state_dict().items()
        if not name.startswith("subtypes")
    }
    counts = collections.Counter(example.fallacy.type for example in examples if example.fallacy)
    prior = np.log([counts[name] + 1 for name in FALLACY_TYPES])
    return heads | {"types.bias": heads["types.bias"] - recipe.prior_damping * prior}


def _relation_debates(debates: Sequence[LabelledDebate], count: int) -> list[LabelledDebate]:
    """Those that the encoder saw least of, since their vectors look like a new debate's."""
    return sorted((each for each in debates if each.argued), key=lambda each: each.labelled)[:count]


def train(archive: Archive, recipe: Recipe, output: Path, work: Path) -> None:
    """Learns from the train split, and calibrates on dev. Test and reserved are never opened."""
    splits = {
        split: [load_debate(archive, date) for date in archive.dates if split_of(date) == split]
        for split in ("train", "dev")
    }
    examples = examples_of(splits["train"])
    described = recipe.model_dump_json() + "".join(f"{e.text}{e.fallacy}" for e in examples)
    run = work / hashlib.sha256(described.encode()).hexdigest()[:12]
    run.mkdir(parents=True, exist_ok=True)
    log.info("Checkpoints are kept in %s", run)

    model = train_encoder(examples, recipe, run / "encoder.pt")
    with publishing(output) as draft:
        _save_encoder(model, recipe, draft / ENCODER_FOLDER)
        encoder = CompiledGraph(draft / ENCODER_FOLDER)
        heads = dict(_sentence_heads(model, examples, recipe))
        related = _relation_debates(splits["train"], recipe.relation_debates)
        encoded = [fitting.encode(debate, encoder, heads, run) for debate in related]
        dev = [fitting.encode(debate, encoder, heads, run) for debate in splits["dev"]]

        heads |= fitting.fit_relations(encoded, recipe.seed)
        relation_threshold = fitting.choose_relation_threshold(dev, heads)
        context, flag_threshold = fitting.fit_context(dev, heads, relation_threshold)
        stored = {k: np.ascontiguousarray(v, np.float32) for k, v in {**heads, **context}.items()}
        safetensors.numpy.save_file(stored, draft / HEADS_FILE)
        learned = [each for each in splits["train"] if each.labelled] + related
        DetectorManifest(
            flag_threshold=flag_threshold,
            relation_threshold=relation_threshold,
            recipe=recipe.model_dump(),
            trained_on=sorted({str(debate.date) for debate in learned}),
        ).save(draft)
