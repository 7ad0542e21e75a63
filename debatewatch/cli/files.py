"""Commands that read or write files and start no servers."""

import logging
import sys
from pathlib import Path
from typing import Any

import click

from debatewatch import api
from debatewatch.cli.options import as_json, print_json, print_text, transcript_options
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Result
from debatewatch.monitor import Monitor

log = logging.getLogger(__name__)


def _describe(result: Result) -> str:
    kind = result.type.replace("_", " ")
    lines = [f"[{result.seq}] {result.speaker or '?'}: {result.text}"]
    lines.append(f"    possible {kind}, {result.priority:.0%}")
    lines += [f"    {result.explanation.text}"] if result.explanation else []
    lines += [f"    see: {each.title} ({each.date or 'undated'})" for each in result.evidence[:1]]
    return "\n".join(lines)


@click.command()
@transcript_options
@click.option("--id", help="The name that results carry.  [default: the file's]")
@as_json
def analyze(id: str | None, as_json: bool, **reading: Any) -> None:
    """Analyse a transcript at full speed. Prints its flags, or with --json every result."""
    from tqdm import tqdm

    read = api.open_transcript(**reading)
    log.info("Evidence will be dated before %s", read.date)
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
@as_json
def transcript(as_json: bool, **reading: Any) -> None:
    """Show how a transcript is read. Loads no model."""
    for sentence in api.read_transcript(**reading):
        if as_json:
            print_json(sentence.model_dump())
        else:
            print_text(f"[{sentence.seq}] {sentence.speaker or '?'}: {sentence.text}")


@click.command()
@click.argument("id")
@click.option(
    "--format",
    type=click.Choice(["jsonl", "csv", "parquet", "html"], case_sensitive=False),
    help="[default: by the ending of --output, or else jsonl]",
)
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="A file to write.")
def export(id: str, format: Any, output: Path | None) -> None:
    """Write a stored debate to standard output or a file."""
    from debatewatch.desk import exports
    from debatewatch.settings import load_settings
    from debatewatch.streams.store.database import Database
    from debatewatch.streams.store.debates import get_debate

    database = Database(load_settings().home)
    get_debate(database, id)
    ending = output.suffix[1:].lower() if output else ""
    format = format or (ending if ending in ("csv", "parquet", "html") else "jsonl")
    try:
        with click.open_file(output or "-", "wb") as file:
            exports.export(database, id, format, file)
    except OSError as error:
        if output is None:
            raise
        raise DebatewatchError(f"Cannot write {output}: {error.strerror}.") from None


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


COMMANDS = (analyze, transcript, export, errors, reviews)
