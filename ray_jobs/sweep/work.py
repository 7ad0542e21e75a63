"""Runs one job on a worker, and stores what it made."""

import gc
import itertools
import time

import torch

from core.errors import DebatewatchError
from kb.opening import open_index
from kb.search import CASCADES, PAPER
from ray_jobs.sweep.decoder import DecoderClassifier
from ray_jobs.sweep.encoder import EncoderClassifier
from ray_jobs.sweep.jobs import Chances, Job, Outcome, Passages, Retrieval, Trial
from ray_jobs.sweep.learning import Classifier, Sample, learn, predict
from ray_jobs.sweep.rows import Part, Rows
from ray_jobs.sweep.scoring import dev_score
from ray_jobs.sweep.transfer import with_relations
from ray_jobs.sweep.workshop import Workshop


def _retrieve(workshop: Workshop, job: Retrieval) -> None:
    data = workshop.shared.load(job.rows, Rows)
    rows = list(itertools.chain.from_iterable(data.parts.values()))
    if job.relations:
        pairs = workshop.shared.load(job.relations.rows, Rows).parts["test"]
        chances = workshop.shared.load(job.relations.key, Chances).test
        rows = with_relations(rows, pairs, chances, live=data.protocol == "live")
    index = open_index(workshop.locations[job.configuration.embedder], job.index)
    if index.version != job.index:
        raise DebatewatchError(
            f"The knowledge base {job.index} has been rebuilt since this sweep began. Give "
            "another --name to use the new one; trials without retrieval are not repeated."
        )
    cascade = PAPER if job.reranking == "paper" else CASCADES[job.reranking]
    knowledge = job.configuration.open(index)
    knowledge.warm_up()
    texts: dict[str, int] = {}
    found = {}
    for row in rows:
        assert row.window is not None
        hits = job.configuration.retrieve(knowledge, row.window, row.relations, cascade)
        found[row.id] = [texts.setdefault(passage.text, len(texts)) for passage, _ in hits]
    workshop.shared.save(job.key, Passages(texts=list(texts), found=found))


def _try(workshop: Workshop, trial: Trial) -> tuple[float, int]:
    """The dev score, and the tokens that it took."""
    data = workshop.shared.load(trial.rows, Rows)
    passages: dict[str, tuple[str, ...]] = {}
    if trial.retrieval:
        stored = workshop.shared.load(trial.retrieval.key, Passages)
        cut = [" ".join(text.split()[: trial.passage_words]) for text in stored.texts]
        passages = {id: tuple(cut[n] for n in found) for id, found in stored.found.items()}
    samples: dict[Part, list[Sample]] = {
        part: [
            Sample(row.text, row.context, passages[row.id] if passages else (), row.label)
            for row in rows
        ]
        for part, rows in data.parts.items()
    }
    if torch.cuda.is_available():
        # Workers are reused, and the last trial's model may still be on the GPU.
        gc.collect()
    torch.manual_seed(trial.seed)
    trusted = trial.model in workshop.trusted
    classifier: Classifier
    if trial.method == "encoder":
        classifier = EncoderClassifier(trial, len(data.labels), trusted=trusted)
    else:
        classifier = DecoderClassifier(trial, data.task, samples["train"], trusted=trusted)
    learn(classifier, samples["train"], trial)
    chances = Chances(
        dev=predict(classifier, samples["dev"], trial),
        test=predict(classifier, samples["test"], trial),
    )
    workshop.shared.save(trial.key, chances)
    return dev_score(data, chances), classifier.tokens


def run_job(workshop: Workshop, job: Job, node: str, gpus: tuple[str, ...] = ()) -> None:
    # A worker may have died between storing its outcome and reporting it.
    if workshop.shared.holds(job.key, Outcome):
        return
    started, score, tokens = time.perf_counter(), 0.0, 0
    if isinstance(job, Trial):
        score, tokens = _try(workshop, job)
    else:
        _retrieve(workshop, job)
    seconds = round(time.perf_counter() - started, 2)
    outcome = Outcome(score=score, seconds=seconds, tokens=tokens, node=node, gpus=gpus)
    # Last, since it is what marks the job as finished.
    workshop.shared.save(job.key, outcome)
