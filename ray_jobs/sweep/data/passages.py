"""Finds and stores the passages for each row of a task."""

import itertools
import time

from debatewatch.core.errors import DebatewatchError
from debatewatch.kb.indexes import open_index
from debatewatch.kb.location import Location
from debatewatch.kb.search import CASCADES, PAPER
from debatewatch.ray_jobs.sweep.data.propaganda_rows import with_relations
from debatewatch.ray_jobs.sweep.data.rows import Rows
from debatewatch.ray_jobs.sweep.jobs import Chances, Outcome, Passages, Retrieval
from debatewatch.ray_jobs.sweep.storage import Storage


def retrieve(job: Retrieval, shared: Storage, location: Location) -> Outcome:
    started = time.perf_counter()
    data = shared.load(job.rows, Rows)
    rows = list(itertools.chain.from_iterable(data.parts.values()))
    if job.relations:
        pairs = shared.load(job.relations.rows, Rows).parts["test"]
        chances = shared.load(job.relations.key, Chances).test
        rows = with_relations(rows, pairs, chances, live=data.protocol == "live")
    index = open_index(location, job.index)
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
    shared.save(job.key, Passages(texts=list(texts), found=found))
    return Outcome(seconds=round(time.perf_counter() - started, 2))
