"""What a second reader adds by the editor protocol, with and without evidence, and its cost."""

import datetime
from collections.abc import Iterator, Sequence
from typing import Any

from debatewatch.core.analysis import Analysis
from debatewatch.core.corpora.taught import Taught
from debatewatch.core.explanations.endpoint import Endpoint
from debatewatch.core.progress import progress_bar
from debatewatch.core.records import Result, queue_score
from debatewatch.core.second_reader.reader import SecondReader
from debatewatch.core.windows import Windower
from debatewatch.ray_jobs.evaluation.editor import Results, editor_rows

_MEASURES = ("average_precision", "precision_at_20", "types_right")


def _queued(result: Result) -> Result:
    """As the desk would rank it. A flag stays above every sentence that was not flagged."""
    reading = result.second_reading
    rank = queue_score(result.priority, reading.score if reading else None) + result.flagged
    kind = (reading and reading.type) or result.type
    return result.model_copy(update={"priority": rank, "type": kind})


def _row(system: str, debates: Sequence[Taught], results: Results) -> dict[str, Any]:
    mean = editor_rows(debates, [list(map(_queued, each)) for each in results])[-1]
    return {"protocol": "reader", "system": system} | {name: mean[name] for name in _MEASURES}


def reader_rows(
    debates: Sequence[Taught], analysis: Analysis, endpoint: Endpoint, most_calls: int
) -> Iterator[dict[str, Any]]:
    """Each debate is named by its date."""
    days = [datetime.date.fromisoformat(each.name) for each in debates]
    first = []
    for debate, day in zip(debates, days, strict=True):
        results = analysis.run(Windower(debate.name, day).windows(debate.sentences))
        first.append(list(progress_bar(results, f"Analysing {day}", len(debate.sentences))))
    yield _row("the detector alone", debates, first)

    blind = [[each.model_copy(update={"evidence": ()}) for each in found] for found in first]
    # With no passages to show, the second round would pay for the same calls again.
    rounds = {"without evidence": blind} | ({"with evidence": first} if first != blind else {})
    for name, given in rounds.items():
        readers = [SecondReader(endpoint, most_calls) for _ in debates]
        read = [
            list(progress_bar(reader.read_flags(found, day), f"Reading {day}", len(found)))
            for reader, found, day in zip(readers, given, days, strict=True)
        ]
        flags = [each for found in read for each in found if each.flagged]
        readings = [each.second_reading for each in flags if each.second_reading]
        yield _row(f"with {endpoint.model}, {name}", debates, read) | {
            "flags": len(flags),
            "flags_read": len(readings),
            "failed_a_check": sum(bool(each.rejected) for each in readings),
            "tokens_in": sum(each.usage.tokens_in for each in readers),
            "tokens_out": sum(each.usage.tokens_out for each in readers),
        }
