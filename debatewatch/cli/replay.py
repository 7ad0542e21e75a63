"""Commands that stream a finished debate through the agents."""

import logging
import math
import sys
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from debatewatch import api
from debatewatch.cli.options import report_reading, transcript_options
from debatewatch.cli.servers import chosen_intent, chosen_servers, server_options, stream_options
from debatewatch.core.errors import DebatewatchError
from debatewatch.sources import archived_day

if TYPE_CHECKING:
    from debatewatch.settings import Settings
    from debatewatch.streams.store.database import Database

log = logging.getLogger(__name__)

_INTERRUPTED = 130
_DEMO_DATE = "2024-10-01"


def _speed(text: str) -> float | None:
    if text.lower() == "max":
        return None
    try:
        speed = float(text.lower().removesuffix("x"))
    except ValueError:
        speed = math.nan
    if not speed > 0:
        raise click.BadParameter("give a number above 0, or max", param_hint="--speed")
    return speed


def _keep_labels(settings: "Settings", id: str, source: str, database: "Database") -> None:
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.core.corpora.elecdeb_labels import load_debate
    from debatewatch.desk.labels import save_labels

    if day := archived_day(source):
        save_labels(database, id, load_debate(Archive(settings.data), day))


def _replay(id: str | None, speed: str | None, no_worker: bool, **options: Any) -> bool:
    from debatewatch.runner import take_in
    from debatewatch.settings import load_settings
    from debatewatch.streams.sources.replay import Replay
    from debatewatch.streams.store.debates import Debate
    from debatewatch.streams.store.sound import KeptSound

    settings = load_settings()
    servers, intent = chosen_servers(settings, options), chosen_intent(options)
    pace = _speed(speed or ("1" if servers.dashboard else "max"))
    transcript = api.open_transcript(**options)
    report_reading(transcript)
    debate = Debate(id or transcript.default_id, transcript.date, transcript.cast)
    log.info("Replaying %s, with evidence dated before %s", debate.id, debate.date)
    source = Replay(transcript.fragments, pace)

    def on_open(database: "Database") -> None:
        _keep_labels(settings, debate.id, options["source"], database)
        if transcript.is_recording:
            KeptSound(database, debate.id).keep_file(Path(options["source"]))

    return take_in(
        settings,
        debate,
        source,
        servers,
        keys=source.keys,
        intent=intent,
        work=not no_worker,
        backlog=pace is None,
        on_open=on_open,
    )


@click.command()
@click.option("--speed", default="8", metavar="N|max", help="A multiple of speaking pace.")
@click.option("--no-dashboard", is_flag=True, help="Exit when the debate ends.")
@server_options
def demo(**options: Any) -> None:
    """Replay a short fictional debate, with the dashboard."""
    with resources.as_file(resources.files("debatewatch") / "fictional-debate.txt") as source:
        _replay(
            "fictional-demo",
            replace=True,
            no_worker=False,
            source=source,
            date=_DEMO_DATE,
            **options,
        )


@click.command()
@transcript_options
@click.option(
    "--id", help="The name to store it under; the same one resumes.  [default: the file's]"
)
@click.option(
    "--speed",
    metavar="N|max",
    help="A multiple of speaking pace.  [default: 1; max if no dashboard]",
)
@stream_options
def replay(**options: Any) -> None:
    """Stream a transcript, a recording or an archived debate (its date) through the agents."""
    if not _replay(**options):
        sys.exit(_INTERRUPTED)


@click.command()
@click.option("--replace", is_flag=True, help="Discard the archive's stored results first.")
@click.pass_context
def archive(context: click.Context, replace: bool) -> None:
    """Analyse and store every archived debate, 1960 to 2020. The same command resumes."""
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.settings import load_settings
    from debatewatch.streams.store.database import Database
    from debatewatch.streams.store.debates import health

    settings = load_settings()
    database = Database(settings.home)
    for day in map(str, Archive(settings.data).dates):
        stored = health(database, day)
        if replace or stored.state != "finished" or stored.lacking_evidence:
            try:
                context.invoke(replay, source=day, id=day, replace=replace, no_dashboard=True)
            except DebatewatchError as error:
                alone = f"To work on this debate alone, run: debatewatch replay {day} --id {day}"
                raise DebatewatchError(f"{error} {alone}") from None


COMMANDS = (demo, replay, archive)
