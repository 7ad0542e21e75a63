"""`debatewatch bench`: measurements that print as JSON Lines."""

import collections
import math
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from debatewatch import api
from debatewatch.cli.options import print_json, transcript_options
from debatewatch.monitor import Monitor

if TYPE_CHECKING:
    from debatewatch.core.records import Window
    from debatewatch.settings import Settings

_INTERFACES = ["analyze", "python", "replay", "http", "kafka"]
_with_reference = click.option(
    "--reference", is_flag=True, help="Also time the paper's recipe, on seven sentences."
)


@click.group()
def bench() -> None:
    """Measure speed, and the quality that it keeps."""


def _spread(times: list[float], reference_ms: float | None = None) -> dict[str, int]:
    figures = {
        "mean": statistics.mean(times),
        "median": statistics.median(times),
        "p95": sorted(times)[int(0.95 * len(times))],
    }
    row = {"count": len(times)} | {f"{name}_ms": round(ms) for name, ms in figures.items()}
    if reference_ms:
        row |= {f"speedup_{name}": round(reference_ms / ms) for name, ms in figures.items()}
    return row


def _reference(settings: "Settings", windows: Sequence["Window"]) -> dict[str, int]:
    from debatewatch.benchmarks.reference import time_reference
    from debatewatch.kb.indexes import open_index

    later = [window for window in windows if window.earlier] or sys.exit("Give more sentences.")
    steps = time_reference(later[:: math.ceil(len(later) / 7)], open_index(settings.location()))
    return {f"reference_{name}_ms": round(ms) for name, ms in steps.items()}


@bench.command()
@transcript_options
@_with_reference
def sentences(reference: bool, **reading: Any) -> None:
    """Time each step of the analysis of a transcript."""
    from debatewatch.benchmarks.load import peak_memory_mb
    from debatewatch.core.windows import Windower
    from debatewatch.settings import load_settings

    started, settings = time.perf_counter(), load_settings()
    read, analysis = api.open_transcript(**reading), Monitor(settings).analysis()
    windows = list(Windower(read.default_id, read.date).windows(read.sentences()))
    loading = time.perf_counter() - started
    spent: dict[str, list[float]] = collections.defaultdict(list)

    def timed(name: str, step: Callable[..., Any], *inputs: object) -> Any:
        before = time.perf_counter()
        output = step(*inputs)
        spent[name].append(1000 * (time.perf_counter() - before))
        return output

    def analyse(window: Any) -> None:
        result = timed("detect and explain", analysis.detect, window)
        timed(
            f"evidence, {'' if result.flagged else 'not '}flagged",
            analysis.retrieve,
            window,
            result,
        )

    for window in windows:
        timed("all", analyse, window)
    print_json({"start_seconds": round(loading, 1), "peak_memory_mb": peak_memory_mb()})
    for name, times in spent.items():
        print_json({"step": name} | _spread(times))
    if reference:
        steps = _reference(settings, windows)
        print_json(steps | _spread(spent["all"], sum(steps.values())))


@bench.command()
@click.argument("sources", nargs=-1, required=True)
@click.option("--date", metavar="DAY", help="When the debates took place, if a file does not say.")
@click.option("--sentences", "most", type=click.IntRange(2), help="So many from each one's middle.")
@click.option(
    "--through",
    type=click.Choice(_INTERFACES),
    multiple=True,
    help="[default: all, and kafka only if DEBATEWATCH_KAFKA is set]",
)
@_with_reference
def interfaces(
    sources: tuple[str, ...],
    date: str | None,
    most: int | None,
    through: tuple[str, ...],
    reference: bool,
) -> None:
    """Time debates through the command line, Python, HTTP and Kafka, a new process for each."""
    from debatewatch.benchmarks.interfaces import time_interface
    from debatewatch.core.progress import progress_bar
    from debatewatch.core.windows import Windower
    from debatewatch.settings import load_settings

    settings, debates = load_settings(), []
    if "kafka" in through and not settings.kafka:
        raise click.UsageError("kafka needs DEBATEWATCH_KAFKA set to a broker's address.")
    for source in sources:
        read = api.open_transcript(source, date=date)
        whole = list(Windower(read.default_id, read.date).windows(read.sentences()))
        if len(whole) < 2:
            raise click.UsageError(f"{source} needs at least two sentences.")
        first = max(0, len(whole) - (most or len(whole))) // 2
        debates.append(whole[first:][:most])

    timings = {
        interface: [
            time_interface(settings, interface, windows[0].date, [w.sentence for w in windows])
            for windows in progress_bar(debates, interface, unit=" debates")
        ]
        for interface in through or (i for i in _INTERFACES if i != "kafka" or settings.kafka)
    }
    # Last, since a child's peak memory starts from its parent's.
    steps = _reference(settings, [w for windows in debates for w in windows]) if reference else {}
    for interface, runs in timings.items():
        row = {
            "interface": interface,
            "start_seconds": round(statistics.median(run.start_seconds for run in runs), 1),
            "peak_memory_mb": max(run.peak_memory_mb for run in runs),
        }
        print_json(row | _spread([ms for run in runs for ms in run.times], sum(steps.values())))
    if steps:
        print_json(steps)


@bench.command()
def precision() -> None:
    """Compare the detector's average precision on dev in int8, as it runs, and in fp32."""
    from sklearn.metrics import average_precision_score

    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.core.corpora.taught import archived
    from debatewatch.core.models.detector import Detector
    from debatewatch.ray_jobs.evaluation.promotion import dev_scores
    from debatewatch.settings import load_settings

    settings = load_settings()
    for name in ("int8", "fp32"):
        detector = Detector(settings.live_model, int8=name == "int8")
        scores = dev_scores(archived(Archive(settings.data), "dev"), detector)
        found = {score: round(average_precision_score(*each), 4) for score, each in scores.items()}
        print_json({"weights": name} | found)


@bench.command()
@click.option("--debates", default=10, type=click.IntRange(1), help="The archive's first so many.")
@click.option("--speed", default=1.0, type=click.FloatRange(0, min_open=True), help="Times speech.")
@click.option("--minutes", default=3.0, type=click.FloatRange(0, min_open=True))
def load(debates: int, speed: float, minutes: float) -> None:
    """Stream several debates at once through one worker, into a temporary store."""
    import asyncio
    import tempfile

    from debatewatch.benchmarks.load import run_load
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.core.transcripts.speakers import Cast
    from debatewatch.settings import load_settings
    from debatewatch.streams.feed import Source
    from debatewatch.streams.sources.replay import Replay
    from debatewatch.streams.store.database import Database
    from debatewatch.streams.store.debates import Debate

    settings = load_settings()
    archive, analysis = Archive(settings.data), Monitor(settings).analysis()
    feeds: list[tuple[Debate, Source]] = [
        (Debate(str(day), day, Cast()), Replay(archive.fragments(day), speed))
        for day in archive.dates[:debates]
    ]
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(run_load(Database(Path(home)), analysis, feeds, 60 * minutes, print_json))


@bench.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--one-in", default=128, type=click.IntRange(1), help="The share of documents to use."
)
@click.option("--queries", default=50, type=click.IntRange(1, 1000))
def search(paths: tuple[Path, ...], one_in: int, queries: int) -> None:
    """Compare building and searching a sample of these documents with the paper's recipe."""
    from debatewatch.benchmarks.search import compare_search
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.kb.document_files import read_documents
    from debatewatch.settings import load_settings

    archive = Archive(load_settings().data)
    for row in compare_search(archive, read_documents(paths), one_in=one_in, queries=queries):
        print_json(row)


@bench.command()
@click.option("--passages", default=1_870_000, type=click.IntRange(1))
def scale(passages: int) -> None:
    """Build and search a temporary index of synthetic passages and vectors."""
    from debatewatch.benchmarks.scale import measure_scale
    from debatewatch.core.folders import cache_folder

    cache_folder().mkdir(parents=True, exist_ok=True)
    print_json(measure_scale(passages, cache_folder()))
