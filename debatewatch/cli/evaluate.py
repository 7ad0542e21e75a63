"""`debatewatch evaluate`: how accurate the models are."""

import logging
from typing import Any

import click

from debatewatch.cli.explain import chosen_explainer, explainer_options
from debatewatch.cli.options import as_json, print_json
from debatewatch.monitor import Monitor

log = logging.getLogger(__name__)

_HEADINGS = ("system", "variant", "group", "corpus")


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
    from debatewatch.kb.indexes import open_evidence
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


@click.command()
@click.argument("part", type=click.Choice(["detector", "explainer"]), required=False)
@click.option("--split", type=click.Choice(["dev", "test", "reserved"]), default="test")
@click.option("--with-evidence", is_flag=True, help="Also measure what retrieval would add.")
@click.option("--variants", is_flag=True, help="Also score captions, capitals and swapped names.")
@explainer_options
@as_json
def evaluate(
    part: str | None, split: str, with_evidence: bool, variants: bool, as_json: bool, **choice: Any
) -> None:
    """Score the detector by the live protocol, and the explainer on Flee the Flaw's Dev split."""
    from debatewatch.ray_jobs.evaluation.explanations import describe_corpus, evaluate_explainer
    from debatewatch.settings import load_settings

    write = print_json if as_json else _print_row
    if part != "explainer":
        for row in _detector_rows(split, with_evidence, variants):
            write(row)
    if part != "detector":
        data = load_settings().data
        log.info("Flee the Flaw: its Dev split against annotator 1, then the whole corpus.")
        for row in evaluate_explainer(chosen_explainer(**choice), data) + describe_corpus(data):
            write(row)
