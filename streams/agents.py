"""The stateless Faust agents: detect, then retrieve. They run on channels or on topics."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import faust
import tenacity
from aiokafka.errors import KafkaError
from faust.exceptions import ProducerSendError
from pydantic import ValidationError

from debatewatch.core.analysis import Analysis
from debatewatch.core.errors import describe
from debatewatch.streams.events import DeadLetter, Job, unreadable

log = logging.getLogger(__name__)

STAGES = ("sentences", "detected")
Emit = Callable[[Job | DeadLetter], Awaitable[None]]


def sender(channel: faust.ChannelT[Any]) -> Emit:
    """Returns only when the event is delivered, however long the broker is away."""

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type((KafkaError, ProducerSendError)),
        wait=tenacity.wait_fixed(0.5),
    )
    async def send(event: Job | DeadLetter) -> None:
        await (await channel.send(key=event.key, value=event.model_dump_json().encode()))

    return send


def _attempt(step: Callable[[Job], Job], payload: bytes | None, place: str) -> Job | DeadLetter:
    try:
        job = Job.model_validate_json(payload or b"")
    except ValidationError as error:
        return unreadable(place, describe(error), payload)
    try:
        return step(job)
    except Exception as error:  # One sentence must not end the debate.
        debate, sentence = job.window.debate, job.window.sentence
        log.exception("Sentence %d of %s failed", sentence.seq, debate)
        return DeadLetter(
            place=f"{debate}, sentence {sentence.seq}",
            error=f"{step.__name__}: {error!r}",
            payload=sentence.text,
            debate=debate,
            seq=sentence.seq,
            run=job.debate.run,
            revision=job.revision,
        )


@contextlib.contextmanager
def analysis_agents(
    app: faust.App, analysis: Analysis, stages: Mapping[str, faust.ChannelT[Any]], finish: Emit
) -> Iterator[list[Any]]:
    """Reads jobs from the first of `STAGES`, and gives results and dead letters to `finish`."""
    # These keep the work off the event loop, and let a backlog be scored while a search runs.
    scorer, searcher = ThreadPoolExecutor(1, "scoring"), ThreadPoolExecutor(1, "evidence")

    def detect(job: Job) -> Job:
        return job.model_copy(update={"result": analysis.detect(job.window)})

    def retrieve(job: Job) -> Job:
        if job.result is None:
            raise ValueError("the event has no detection")
        return job.model_copy(update={"result": analysis.retrieve(job.window, job.result)})

    def agent(step: Callable[[Job], Job], inbox: str, forward: Emit) -> Any:
        thread = searcher if step is retrieve else scorer

        async def process(stream: Any) -> None:
            # Faust would acknowledge an event that a shutdown or an error cut short.
            unacknowledged = stream.noack()
            async for event in unacknowledged.events():
                message = event.message
                place = f"{message.topic}, partition {message.partition}, offset {message.offset}"
                outcome = await asyncio.get_running_loop().run_in_executor(
                    thread, _attempt, step, message.value, place
                )
                await (forward if isinstance(outcome, Job) else finish)(outcome)
                await unacknowledged.ack(event)

        return app.agent(stages[inbox], name=step.__name__)(process)

    forwards = [*(sender(stages[name]) for name in STAGES[1:]), finish]
    # A step in flight must end before the interpreter does.
    with scorer, searcher:
        yield list(map(agent, (detect, retrieve), STAGES, forwards))
