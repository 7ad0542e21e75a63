"""`debatewatch evaluate`: how accurate the models are."""

import dataclasses
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from debatewatch.cli.explain import chosen_explainer, explainer_options
from debatewatch.cli.options import Command, as_json, print_json
from debatewatch.monitor import Monitor

log = logging.getLogger(__name__)

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_HEADINGS = ("system", "variant", "group", "corpus", "debate")


def _figure(value: Any) -> str:
    if not isinstance(value, dict):
        return str(value)
    interval = f" ({value['low']:.3f} to {value['high']:.3f})" if "low" in value else ""
    return f"{value['value']:.3f}{interval}"


def _print_row(row: dict[str, Any]) -> None:
    click.echo(next(row[name] for name in _HEADINGS if name in row))
    counts = () if "group" in row else ("sentences", "fallacious")
    for name in (name for name in row if name not in (*_HEADINGS, *counts, "protocol", "split")):
        click.echo(f"    {name.replace('_', ' '):<18} {_figure(row[name])}")


def _detector_rows(split: Any, with_evidence: bool, variants: bool) -> list[dict[str, Any]]:
    from debatewatch.core.analysis import Analysis
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.kb.finder import open_evidence
    from debatewatch.ray_jobs.evaluation import live
    from debatewatch.settings import load_settings

    settings = load_settings()
    evidence = open_evidence(settings.location()) if with_evidence else None
    analysis = Analysis(Monitor(settings).detector, evidence)
    rows = live.evaluate(Archive(settings.data), analysis, split, variants=variants)
    log.info(
        "Live protocol, %s split: %d sentences, %d fallacious. Intervals are 95%%.",
        *(split, rows[0]["sentences"], rows[0]["fallacious"]),
    )
    return rows


def _editor_rows(split: Any, labelled: tuple[Path, ...]) -> list[dict[str, Any]]:
    from debatewatch.core.analysis import Analysis
    from debatewatch.core.corpora import taught
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.own_labels import labelled_table
    from debatewatch.ray_jobs.evaluation.editor import analysed, editor_rows, mirrored_row

    monitor = Monitor.load()
    if labelled:
        debates = [debate for table in labelled for debate in labelled_table(table)]
    else:
        archive = Archive(monitor.settings.data)
        debates = taught.archived(archive, "dev") if split == "dev" else taught.editor_dev(archive)
        log.info("Editor protocol. The labels are a model's, not people's.")
    rows = editor_rows(debates, analysed(Analysis(monitor.detector, None), debates))
    return rows if labelled else [*rows, mirrored_row(monitor.detector)]


def _reader_rows(split: Any) -> Iterator[dict[str, Any]]:
    from debatewatch.core.analysis import Analysis
    from debatewatch.core.corpora import taught
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.ray_jobs.evaluation.second_reader import reader_rows

    monitor = Monitor.load()
    if (reader := monitor.second_reader()) is None:
        raise click.UsageError("Set DEBATEWATCH_READER to the MODEL@ADDRESS to measure.")
    archive = Archive(monitor.settings.data)
    debates = taught.archived(archive, "dev") if split == "dev" else taught.editor_dev(archive)
    analysis = Analysis(monitor.detector, monitor.analysis().evidence)
    return reader_rows(debates, analysis, reader.endpoint, reader.most_calls)


def labelled_option(help: str) -> Callable[[Command], Command]:
    return click.option("--labelled", type=_FILE, multiple=True, metavar="TABLE", help=help)


def _evidence_rows(pairs: Path | None, events: Path | None, one_in: int) -> list[dict[str, Any]]:
    from debatewatch.core.corpora.checked_events import load_checked_events
    from debatewatch.kb.finder import open_finder
    from debatewatch.ray_jobs.evaluation.evidence import evaluate_evidence

    monitor = Monitor.load(evidence=False)
    checked = load_checked_events(monitor.settings.data, pairs, events)
    given = monitor.settings
    finder = open_finder(given.location(), country=given.country, check_score=given.check_score)
    finder.warm_up()
    log.info("Evidence protocol, with %s. Intervals are 95%%.", finder.version)
    analysis = dataclasses.replace(monitor.batch_analysis(), evidence=finder, explainer=None)
    return evaluate_evidence(checked, analysis, finder, one_in=one_in)


@click.command()
@click.argument(
    "part",
    type=click.Choice(["detector", "editor", "explainer", "evidence", "reader"]),
    required=False,
)
@click.argument("pairs", type=_FILE, required=False)
@click.option("--events", type=_FILE, help="PAIRS' transcripts.  [default: those beside it]")
@click.option(
    "--one-in", type=click.IntRange(1), default=1, help="Sample the transcripts' other sentences."
)
@click.option("--split", type=click.Choice(["dev", "test", "reserved"]), default="test")
@click.option("--with-evidence", is_flag=True, help="Also measure what retrieval would add.")
@click.option("--variants", is_flag=True, help="Also score captions, capitals and swapped names.")
@labelled_option("Score the flags on this table of your own labels.")
@explainer_options
@as_json
def evaluate(
    part: str | None,
    pairs: Path | None,
    events: Path | None,
    one_in: int,
    split: str,
    with_evidence: bool,
    variants: bool,
    labelled: tuple[Path, ...],
    as_json: bool,
    **choice: Any,
) -> None:
    """Score the models. With no part, the detector and the explainer.

    detector scores `probability` and the relations against people's labels, editor the flags
    against a model's, and explainer the slots on Flee the Flaw's Dev split. evidence scores the
    knowledge base on PAIRS, a file of sentences and their fact checks. reader scores the flags as
    editor does, once DEBATEWATCH_READER has read them.
    """
    from debatewatch.ray_jobs.evaluation.explanations import describe_corpus, evaluate_explainer
    from debatewatch.settings import load_settings

    write = print_json if as_json else _print_row
    if (pairs or events or one_in > 1) and part != "evidence":
        raise click.UsageError("PAIRS, --events and --one-in are for: evaluate evidence")
    if labelled and part not in (None, "editor"):
        raise click.UsageError("--labelled scores the flags. Leave out the part, or give editor.")
    parts = [part] if part else ["editor"] if labelled else ["detector", "explainer"]
    if "editor" in parts:
        for row in _editor_rows(split, labelled):
            write(row)
    if "reader" in parts:
        for row in _reader_rows(split):
            write(row)
    if "evidence" in parts:
        for row in _evidence_rows(pairs, events, one_in):
            write(row)
    if "detector" in parts:
        for row in _detector_rows(split, with_evidence, variants):
            write(row)
    if "explainer" in parts:
        data = load_settings().data
        log.info("Flee the Flaw: its Dev split against annotator 1, then the whole corpus.")
        for row in evaluate_explainer(chosen_explainer(**choice), data) + describe_corpus(data):
            write(row)
