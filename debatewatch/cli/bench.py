"""`debatewatch bench`: measurements that print as JSON Lines."""

import collections
import math
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from debatewatch import api
from debatewatch.cli.options import print_json, transcript_options


@click.group()
def bench() -> None:
    """Measure speed and search quality."""


def _spread(name: str, times: list[float]) -> dict[str, Any]:
    figures = {
        "mean_ms": statistics.mean(times),
        "median_ms": statistics.median(times),
        "p95_ms": sorted(times)[int(0.95 * len(times))],
    }
    return {"step": name, "count": len(times)} | {k: round(v) for k, v in figures.items()}


@bench.command()
@transcript_options
@click.option("--reference", is_flag=True, help="Also time the paper's recipe, on seven sentences.")
def sentences(reference: bool, **reading: Any) -> None:
    """Time each step of the analysis of a transcript."""
    from core.windows import Windower
    from debatewatch.settings import load_settings
    from streams.load import peak_memory_mb

    started, settings = time.perf_counter(), load_settings()
    read, analysis = api.open_transcript(**reading), settings.analysis()
    windows = list(Windower(read.default_id, read.date).windows(read.sentences()))
    loading = time.perf_counter() - started
    spent: dict[str, list[float]] = collections.defaultdict(list)

    def timed(name: str, step: Callable[..., Any], *inputs: object) -> Any:
        before = time.perf_counter()
        output = step(*inputs)
        spent[name].append(1000 * (time.perf_counter() - before))
        return output

    def analyse(window: Any) -> None:
        relations = timed("encode and relate", analysis.detector.relate, window)
        result = timed("detect and explain", analysis.detect, window, relations)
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
        print_json(_spread(name, times))
    if reference:
        from kb.opening import open_index
        from ray_jobs.evaluation.reference import time_reference

        later = [window for window in windows if window.earlier] or sys.exit("Give more sentences.")
        steps = time_reference(later[:: math.ceil(len(later) / 7)], open_index(settings.location()))
        ours = _spread("all", spent["all"])
        ratios = {
            f"speedup_{name}": round(sum(steps.values()) / ours[f"{name}_ms"])
            for name in ("mean", "median", "p95")
        }
        print_json({f"reference_{name}_ms": round(ms) for name, ms in steps.items()} | ratios)


@bench.command()
@click.option("--debates", default=10, type=click.IntRange(1), help="The archive's first so many.")
@click.option("--speed", default=1.0, type=click.FloatRange(0, min_open=True), help="Times speech.")
@click.option("--minutes", default=3.0, type=click.FloatRange(0, min_open=True))
def load(debates: int, speed: float, minutes: float) -> None:
    """Stream several debates at once through one worker, into a temporary store."""
    import asyncio
    import tempfile

    from core.corpora.elecdeb import Archive
    from core.transcripts.speakers import Cast
    from debatewatch.settings import load_settings
    from streams.feed import Source
    from streams.load import run_load
    from streams.sources.replay import Replay
    from streams.store.database import Database
    from streams.store.debates import Debate

    settings = load_settings()
    archive, analysis = Archive(settings.data), settings.analysis()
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
    from core.corpora.elecdeb import Archive
    from debatewatch.settings import load_settings
    from kb.document_files import read_documents
    from ray_jobs.evaluation.search_quality import compare_search

    archive = Archive(load_settings().data)
    for row in compare_search(archive, read_documents(paths), one_in=one_in, queries=queries):
        print_json(row)


@bench.command()
@click.option("--passages", default=1_870_000, type=click.IntRange(1))
def scale(passages: int) -> None:
    """Build and search a temporary index of synthetic passages and vectors."""
    from core.folders import cache_folder
    from ray_jobs.evaluation.scale import measure_scale

    cache_folder().mkdir(parents=True, exist_ok=True)
    print_json(measure_scale(passages, cache_folder()))
