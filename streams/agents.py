"""The stateless Faust agents: detect, then retrieve. They run on channels or on topics."""

import asyncio
import contextlib
import dataclasses
import functools
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import faust
from pydantic import ValidationError

from debatewatch.core.analysis import Analysis
from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.evidence import needs_search
from debatewatch.streams.events import DeadLetter, Debate, Event, Job, unreadable
from debatewatch.streams.supervision import Supervisor

log = logging.getLogger(__name__)

STAGES = ("sentences", "detected")
Emit = Callable[[Event], Awaitable[None]]
# Gives the analysis that searches that version of the knowledge base.
Analyses = Callable[[str | None], Analysis]


@dataclass(frozen=True)
class Backend:
    """Where an ingester sends sentences, and, if there are other hosts, what they should know."""

    supervisor: Supervisor
    submit: Emit
    publish: Emit | None = None


def analysed_by(debate: Debate, analysis: Analysis) -> Debate:
    detector, kb = analysis.detector, analysis.evidence.version if analysis.evidence else None
    return dataclasses.replace(
        debate, model=detector.name, threshold=detector.threshold, kb=kb or None
    )


def other_scoring(run: Debate, here: Debate) -> str | None:
    """How a run was scored, if its scores and this process's could not be compared."""
    if run.model not in (None, here.model):
        return f"the model {run.model}, not {here.model}"
    if run.threshold not in (None, here.threshold):
        return f"the threshold {run.threshold:.3g}, not {here.threshold:.3g}"
    return None


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, DebatewatchError) else repr(error)


@functools.lru_cache(64)
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def _detect(job: Job, analysis: Analysis) -> Job:
    here = analysed_by(job.debate, analysis)
    if difference := other_scoring(job.debate, here):
        raise DebatewatchError(f"The debate is analysed with {difference}. Give workers the same.")
    run = dataclasses.replace(here, kb=job.debate.kb)
    return job.model_copy(update={"debate": run, "result": analysis.detect(job.window)})


def _retrieve(job: Job, analysis: Analysis) -> Job:
    if job.result is None:
        raise DebatewatchError("The event has no detection.")
    run = job.debate
    try:
        result = analysis.retrieve(job.window, job.result)
        if run.kb and result.kb not in (None, run.kb):
            raise DebatewatchError(f"It needs the knowledge base {run.kb}, not {result.kb}.")
    except Exception as error:  # The detection stands, and its evidence is sought again later.
        _warn_once(f"Going on without evidence for {run.id}: {_cause(error)}")
        result = job.result.model_copy(update={"evidence_status": "unavailable"})
    run = dataclasses.replace(run, kb=run.kb or result.kb)
    return job.model_copy(update={"debate": run, "result": result})


def _attempt(
    step: Callable[[Job, Analysis], Job], analyses: Analyses, message: Any
) -> Job | DeadLetter:
    job = message.value
    try:
        job = job if isinstance(job, Job) else Job.model_validate_json(job or b"")
    except ValidationError as error:
        place = f"{message.topic}, partition {message.partition}, offset {message.offset}"
        return unreadable(place, describe(error), message.value)
    try:
        return step(job, analyses(job.debate.kb))
    except Exception as error:  # One sentence must not end the debate.
        sentence = job.window.sentence
        place = f"{job.debate.id}, sentence {sentence.seq}"
        log.warning("Could not analyse %s: %s", place, _cause(error))
        return DeadLetter(
            place=place,
            error=f"{step.__name__.strip('_')}: {_cause(error)}",
            payload=sentence.text,
            debate=job.debate.id,
            seq=sentence.seq,
            run=job.debate.run,
            revision=job.revision,
        )


@contextlib.contextmanager
def analysis_agents(
    app: faust.App,
    analyses: Analyses,
    stages: Mapping[str, faust.ChannelT[Any]],
    supervisor: Supervisor,
    *,
    search: Emit,
    finish: Emit,
) -> Iterator[list[Any]]:
    """`search` sends a job to the second of `STAGES`, and `finish` takes each outcome."""

    def needs_evidence(job: Job) -> bool:
        searching = analyses(job.debate.kb).evidence is not None
        return searching and job.result is not None and needs_search(job.result)

    def agent(step: Callable[[Job, Analysis], Job], inbox: str, thread: ThreadPoolExecutor) -> Any:
        async def process(stream: Any) -> None:
            # Faust would acknowledge an event that a shutdown or an error cut short.
            unacknowledged = stream.noack()
            with supervisor.reporting():
                async for event in unacknowledged.events():
                    outcome = await asyncio.get_running_loop().run_in_executor(
                        thread, _attempt, step, analyses, event.message
                    )
                    onward = (
                        step is _detect and isinstance(outcome, Job) and needs_evidence(outcome)
                    )
                    await (search if onward else finish)(outcome)
                    await unacknowledged.ack(event)

        return app.agent(stages[inbox], name=step.__name__.strip("_"))(process)

    # The threads keep the work off the event loop, and let a backlog be scored during a search.
    # A step in flight must end before the interpreter does.
    with ThreadPoolExecutor(1, "scoring") as scorer, ThreadPoolExecutor(1, "evidence") as searcher:
        yield list(map(agent, (_detect, _retrieve), STAGES, (scorer, searcher)))
