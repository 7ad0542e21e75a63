"""`debatewatch kb`: collect, build, describe and search the knowledge base."""

import dataclasses
import datetime
import functools
import itertools
import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from debatewatch import api
from debatewatch.cli.options import as_json, print_json, print_text
from debatewatch.core.errors import DebatewatchError

if TYPE_CHECKING:
    from debatewatch.kb.build import BuildReport
    from debatewatch.kb.collectors.run import Occasion

log = logging.getLogger(__name__)

_PATH = click.Path(path_type=Path)
_EXISTING = click.Path(exists=True, path_type=Path)
_TOPIC_MODEL = "google/flan-t5-base"
_embedder = click.option(
    "--embedder",
    help="static, sbert, bge, sentence-roosebert, a hub name or a folder.  [default: static]",
)


@click.group()
def kb() -> None:
    """Collect, build, describe and search the knowledge base."""


def _build(
    paths: Sequence[Path],
    embedder: str | None = None,
    *,
    starter: bool = False,
    prune: bool = False,
    use_ray: bool | None = None,
) -> "BuildReport":
    from debatewatch.kb.build import build
    from debatewatch.kb.document_files import read_documents
    from debatewatch.kb.finder import open_finder
    from debatewatch.kb.starter import definitions, starter_documents
    from debatewatch.ray_jobs.kb_build import embed
    from debatewatch.settings import load_settings

    settings = load_settings()
    report = build(
        settings.location(embedder),
        itertools.chain(read_documents(paths), starter_documents() if starter else ()),
        prune=prune,
        always=definitions(),
        embedding=functools.partial(embed, home=settings.home, use_ray=use_ray),
    )
    log.info(
        "Indexed %d new or changed documents of %d, and dropped %d passages. "
        "The knowledge base %s has %d passages.",
        *(report.indexed, report.documents, report.removed_passages),
        *(report.version, report.passages),
    )
    # Embeds any new fact checks now, which the first debate would otherwise wait for.
    open_finder(settings.location(embedder))
    return report


@kb.command()
@click.argument("paths", nargs=-1, type=_PATH)
@_embedder
@click.option("--starter", is_flag=True, help="Include the starter's State of the Union texts.")
@click.option("--prune", is_flag=True, help="Also drop what came from files that are gone.")
@click.option("--ray/--no-ray", default=None, help="[default: with RAY_ADDRESS, or if it is large]")
@as_json
def build(
    paths: tuple[Path, ...],
    embedder: str | None,
    starter: bool,
    prune: bool,
    ray: bool | None,
    as_json: bool,
) -> None:
    """Index JSON Lines, fact checks (CSV or ClaimReview), and dated text, HTML or PDF."""
    if not paths and not starter:
        raise click.UsageError("Give the files or folders to index, or --starter.")
    report = _build(paths, embedder, starter=starter, prune=prune, use_ray=ray)
    if as_json:
        print_json(dataclasses.asdict(report))


@kb.command()
@_embedder
@as_json
def stats(embedder: str | None, as_json: bool) -> None:
    """Describe each collection."""
    from debatewatch.kb.indexes import open_index
    from debatewatch.settings import load_settings

    index = open_index(load_settings().location(embedder))
    log.info("Knowledge base %s", index.version)
    for row in index.summary():
        if as_json:
            print_json(row | {"kb": index.version})
        else:
            span = f"{row['first']} to {row['last']}" if row["first"] else "undated"
            sizes = f"{row['documents']:>9,} documents {row['passages']:>9,} passages"
            print_text(f"{row['collection']:<16}{sizes}  {span}")


@kb.command()
@click.argument("query")
@click.option("--before", metavar="DAY", help="Only what is dated before it.  [default: any date]")
@click.option(
    "--strategy",
    type=click.Choice(["evidence", "hybrid", "similarity", "bm25"]),
    default="evidence",
    help="As for a debate's evidence, or one of the paper's three.",
)
@_embedder
@as_json
def search(
    query: str, before: str | None, strategy: str, embedder: str | None, as_json: bool
) -> None:
    """Print the top five passages."""
    for each in api.search(query, before=before, strategy=strategy, embedder=embedder):
        if as_json:
            print_json(each.model_dump())
        else:
            text = " ".join(each.text.split())
            if each.kind == "fact_check":
                text += f" [{each.claimant}; {each.publisher}: {each.rating}] {each.url or ''}"
            elif each.kind == "speech":
                text += " [said before]"
            print_text(f"{each.score:.2f}  {each.date or 'undated'}  {each.title}: {text}")


def _debates(sources: Sequence[str], date: str | None) -> dict[datetime.date, list[str]]:
    """The sentences of each day's debates; of the whole archive if there are no sources."""
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.settings import load_settings

    debates: dict[datetime.date, list[str]] = {}
    for source in sources or map(str, Archive(load_settings().data).dates):
        transcript = api.open_transcript(source, date=date)
        debates.setdefault(transcript.date, []).extend(s.text for s in transcript.sentences())
    return debates


@kb.command()
@click.argument("transcripts", nargs=-1)
@click.option("--date", metavar="DAY", help="When these debates took place.")
@click.option("--output", type=_PATH, default="seeds.json")
@click.option("--entity-model", default="en_core_web_sm", help="A spaCy model.")
@click.option("--topic-model", default=_TOPIC_MODEL, help="An instruction model, or none.")
@click.option("--entities", type=click.IntRange(1), help="Keep only this many.")
def mine(
    transcripts: tuple[str, ...],
    date: str | None,
    output: Path,
    entity_model: str,
    topic_model: str,
    entities: int | None,
) -> None:
    """Find the names and topics in transcripts, or in the archive, for `kb collect --seeds`."""
    from debatewatch.core.folders import cache_folder
    from debatewatch.kb.collectors.seeds import Seeds
    from debatewatch.ray_jobs.seeds import mine_entities, mine_topics

    debates = _debates(transcripts, date)
    names = mine_entities(debates, entity_model)[:entities]
    topics = (
        []
        if topic_model == "none"
        else mine_topics(debates, topic_model, cache_folder() / "topics")
    )
    output.write_text(Seeds(entities=tuple(names), topics=tuple(topics)).model_dump_json(), "utf-8")
    log.info("Wrote %d names and %d topics to %s", len(names), len(topics), output)


def _occasion(day: str | None, country: str | None, years: int) -> "Occasion | None":
    from debatewatch.core.dates import parse_day
    from debatewatch.kb.collectors.run import Occasion
    from debatewatch.kb.document_countries import country_code

    if day is None and country is None:
        return None
    if day is None or country is None:
        raise click.UsageError("Give both, as in: --for 2024-09-10 --country US")
    if (code := country_code(country)) is None:
        raise click.UsageError(f"No country is named {country!r}. Give its code, such as US or GB.")
    date = parse_day(day)
    return Occasion(code, datetime.date(max(date.year - years, 1), date.month, 1), date)


def _contact(given: str) -> str:
    """Asked for before anything is fetched, since the run is twenty times slower without."""
    from debatewatch.kb.collectors.web import contact_in

    if not contact_in(given) and sys.stdin.isatty():
        question = "Wikipedia asks for your email or web address (Enter to go without, slowly)"
        given = click.prompt(question, default="", show_default=False, err=True)
    if not contact_in(given):
        log.warning(
            "With no contact, Wikipedia allows 10 requests a minute: a year of news takes over a "
            "minute, and the source `wikipedia` hours. Set DEBATEWATCH_CONTACT, or give --contact, "
            "to an email or web address."
        )
    return given


@kb.command()
@click.option("--for", "day", metavar="DAY", help="Gather what the debate on this day needs.")
@click.option("--country", help="That debate's country, such as US or GB.")
@click.option("--years", type=click.IntRange(1, 100), default=8, help="Of news before it.")
@click.option("--contact", help="Your email or web address, for the services' operators.")
@click.option("--seeds", type=_EXISTING, help="From `kb mine`.  [default: the archive's names]")
@click.option("--source", "sources", multiple=True, help="Only this source; may be repeated.")
@click.option("--bioguide", type=_EXISTING, help="The Biographical Directory's ZIP, or a folder.")
@click.option("--all", "everything", is_flag=True, help="Every name and link, as in the paper.")
@click.option("--refresh", is_flag=True, help="Forget the saved replies and ask again.")
@click.option("--no-build", is_flag=True, help="Only write the documents.")
def collect(
    day: str | None,
    country: str | None,
    years: int,
    contact: str | None,
    seeds: Path | None,
    sources: tuple[str, ...],
    bioguide: Path | None,
    everything: bool,
    refresh: bool,
    no_build: bool,
) -> None:
    """Gather and index fact checks, statistics and news for a debate, or the paper's sources."""
    from debatewatch.core.folders import cache_folder
    from debatewatch.kb.collectors import run
    from debatewatch.kb.collectors.seeds import SHIPPED_SEEDS, load_seeds
    from debatewatch.settings import load_settings

    known = (*run.DEBATE_SOURCES, *run.PAPER_SOURCES)
    if unknown := set(sources) - set(known):
        raise click.UsageError(f"No source is named {min(unknown)}. Use {', '.join(known)}.")
    occasion = _occasion(day, country, years)
    if occasion is None and (dated := set(sources) & set(run.DEBATE_SOURCES)):
        raise click.UsageError(f"{min(dated)} needs a debate: --for 2024-09-10 --country US")
    if occasion and not sources and (seeds or bioguide or everything):
        raise click.UsageError("Those options are for the paper's sources. Run them without --for.")
    sources = sources or (run.DEBATE_SOURCES if occasion else run.PAPER_SOURCES)
    settings = load_settings(contact=contact)
    asks_wikipedia = {"news", "wikipedia"} & set(sources)
    contact = _contact(settings.contact) if asks_wikipedia else settings.contact
    keys = {name: getattr(settings, f"{name}_key").get_secret_value() for name in run.KEYED_SOURCES}
    seeded = load_seeds(seeds or SHIPPED_SEEDS)
    if seeds is None and keys["govinfo"] and "govinfo" in sources:
        from debatewatch.ray_jobs.seeds import mine_topics

        topics = mine_topics(_debates((), None), _TOPIC_MODEL, cache_folder() / "topics")
        seeded = seeded.model_copy(update={"topics": tuple(topics)})
    plan = run.Plan(
        folder=settings.home / "collected",
        seeds=seeded,
        contact=contact,
        occasion=occasion,
        sources=sources,
        keys=keys,
        urls=settings.source_urls,
        bioguide=bioguide,
        data=settings.data,
        everything=everything,
    )
    if refresh:
        plan.cache.unlink(missing_ok=True)
    outcomes = run.collect(plan)
    for each in outcomes:
        note = f"skipped: {each.skipped}" if each.skipped else f"{each.documents:,} documents"
        log.info("%-12s %s%s", each.source, note, f"; failed: {each.error}" if each.error else "")
    if not no_build and any(each.documents for each in outcomes):
        _build([plan.folder], starter=True)
    if failed := [each.source for each in outcomes if each.error]:
        raise DebatewatchError(f"{', '.join(failed)} did not finish. The same command resumes.")
