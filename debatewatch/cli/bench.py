"""`debatewatch bench`: measurements that print as JSON Lines."""

import statistics
import time
from pathlib import Path
from typing import Any

import click

from debatewatch import api
from debatewatch.cli.options import print_json, transcript_options


@click.group()
def bench() -> None:
    """Measure speed and search quality."""


@bench.command()
@transcript_options
def sentences(**reading: Any) -> None:
    """Time the analysis of each sentence of a transcript."""
    started = time.perf_counter()
    results = api.results_of(api.open_transcript(**reading), None)
    times: dict[bool, list[float]] = {True: [], False: []}
    loaded = last = time.perf_counter()
    for result in results:
        times[result.flagged].append(1000 * (time.perf_counter() - last))
        last = time.perf_counter()
    print_json(
        {"start_seconds": round(loaded - started, 1), "run_seconds": round(last - loaded, 1)}
    )
    for name, spent in (("all", times[True] + times[False]), ("flagged", times[True])):
        if spent:
            median, slow = statistics.median(spent), sorted(spent)[int(0.95 * len(spent))]
            print_json(
                {
                    "sentences": name,
                    "count": len(spent),
                    "median_ms": round(median),
                    "p95_ms": round(slow),
                }
            )


@bench.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--one-in", default=64, type=click.IntRange(1), help="The share of documents to use.")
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
