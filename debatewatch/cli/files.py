"""Commands that read or write files and start no servers."""

import logging
import sys
import textwrap
from pathlib import Path
from typing import Any

import click

from debatewatch import api, study
from debatewatch.cli.options import (
    as_json,
    print_json,
    print_text,
    report_reading,
    transcript_options,
)
from debatewatch.core.evidence import GOOD_MATCH
from debatewatch.core.records import Result
from debatewatch.monitor import Monitor

log = logging.getLogger(__name__)


def _describe(result: Result) -> str:
    kind = result.type.replace("_", " ")
    lines = [f"[{result.seq}] {result.speaker or '?'}: {result.text}"]
    lines.append(f"    possible {kind}, {result.priority:.0%}")
    lines += [f"    {result.explanation.text}"] if result.explanation else []
    if reading := result.second_reading:
        found = (reading.type or "no fallacy").replace("_", " ")
        lines.append(f"    {reading.model} says {found}, {reading.score:.0%}. {reading.text}")
    for each in (each for each in result.evidence[:1] if each.score >= GOOD_MATCH):
        said = each.title if each.title and each.kind != "news" else textwrap.shorten(each.text, 90)
        lines.append(f"    see: {said} ({each.date or 'undated'})")
    return "\n".join(lines)


def _print_results(id: str | None, as_json: bool, **reading: Any) -> None:
    from tqdm import tqdm

    read = api.open_transcript(**reading)
    log.info("Evidence will be dated before %s", read.date)
    report_reading(read)
    total, flags = sum(1 for _ in read.sentences()), 0
    results = Monitor.load().analyze_sentences(
        read.sentences(), date=read.date, id=id or read.default_id
    )
    for result in tqdm(
        results, total=total, unit=" sentences", disable=sys.stdout.isatty() or None
    ):
        flags += result.flagged
        if as_json:
            click.echo(result.model_dump_json())
        elif result.flagged:
            print_text(_describe(result))
    log.info("Flagged %d of %d sentences. A flag is a lead, not a verdict.", flags, total)


@click.command()
@transcript_options
@click.option("--id", help="The name that results carry.  [default: the file's]")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Analyse every debate in a folder or table into one .csv, .xlsx, .parquet or .jsonl.",
)
@as_json
def analyze(id: str | None, output: Path | None, as_json: bool, **reading: Any) -> None:
    """Analyse at full speed. Prints the flags, every result with --json, or writes a table."""
    if output and as_json:
        raise click.UsageError("Give --json or --output, and not both. A .jsonl file can be named.")
    if output:
        from debatewatch.study.batch import analysed

        with analysed(Monitor.load(), output=output, id=id, preview=report_reading, **reading):
            log.info("Wrote %s. For its rates: debatewatch rates %s", output, output)
    elif Path(reading["source"]).is_dir():
        raise click.UsageError("A folder's debates go into a table. Add --output all.csv.")
    else:
        _print_results(id, as_json, **reading)


@click.command()
@click.argument("ids", nargs=-1, metavar="ID...")
@click.option("--all", "every", is_flag=True, help="Every whole debate that is not left out.")
@click.option(
    "--format",
    type=click.Choice(["jsonl", "csv", "parquet", "xlsx", "html"], case_sensitive=False),
    help="[default: by the ending of --output, or else jsonl]",
)
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="A file to write.")
def export(ids: tuple[str, ...], every: bool, format: Any, output: Path | None) -> None:
    """Write stored debates as one table, or one as a report, to standard output or a file."""
    from debatewatch.desk import exports
    from debatewatch.settings import load_settings
    from debatewatch.streams.store.database import Database

    if bool(ids) == every:
        raise click.UsageError("Name one or more stored debates, or give --all.")
    database = Database(load_settings().home)
    debates = study.chosen_debates(database, ids)
    if output is None or output == Path("-"):
        exports.export(database, debates, format or "jsonl", sys.stdout.buffer)
    else:
        format = format or exports.format_of(output, html=True)
        with exports.writing(output) as file:
            exports.export(database, debates, format, file)


@click.command()
@click.argument("id", required=False)
@as_json
def errors(id: str | None, as_json: bool) -> None:
    """List the dead letters: messages and sentences that failed."""
    from debatewatch.settings import load_settings
    from debatewatch.streams.store.database import Database
    from debatewatch.streams.store.results import dead_letters

    for letter in dead_letters(Database(load_settings().home), id):
        if as_json:
            print_json(letter.model_dump())
        else:
            print_text(f"{letter.place}: {letter.error}\n    {letter.payload[:200]}")


@click.command()
@click.argument("id")
@click.option("--published", is_flag=True, help="Print the publication feed: confirmed flags only.")
def reviews(id: str, published: bool) -> None:
    """Print every decision on a stored debate as JSON Lines, oldest first."""
    from debatewatch.desk import publication
    from debatewatch.desk.reviews import history
    from debatewatch.settings import load_settings
    from debatewatch.streams.store.database import Database
    from debatewatch.streams.store.debates import get_debate

    database = Database(load_settings().home)
    get_debate(database, id)
    if published:
        print_json(publication.published(database, id))
    else:
        for review in history(database, id):
            click.echo(review.model_dump_json())


COMMANDS = (analyze, export, errors, reviews)
