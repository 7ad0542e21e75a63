"""Commands that stream a debate through the agents, or serve what was stored."""

import datetime
import functools
import logging
import math
import sys
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from debatewatch import api
from debatewatch.cli.options import Command, speech_options, stacked, transcript_options

if TYPE_CHECKING:
    from debatewatch.monitoring import Servers
    from debatewatch.settings import Settings
    from streams.feed import Source

log = logging.getLogger(__name__)

_INTERRUPTED = 130
_PORT = click.IntRange(1, 65535)
_DEMO_DATE = "2024-10-01"


def _server_options(command: Command) -> Command:
    return stacked(
        click.option("--host", default="127.0.0.1", help="Beyond loopback, set DEBATEWATCH_TOKEN."),
        click.option("--port", type=_PORT, help="The dashboard's.  [default: 8501, or a free one]"),
        click.option("--metrics-port", type=_PORT, help="Serve Prometheus metrics."),
        click.option("--no-browser", is_flag=True, help="Do not open a browser."),
    )(command)


def _stream_options(command: Command) -> Command:
    return stacked(
        click.option("--no-dashboard", is_flag=True, help="Exit when the debate ends."),
        click.option("--replace", is_flag=True, help="Discard the results stored under this id."),
        click.option("--no-worker", is_flag=True, help="On Kafka, leave the analysis to workers."),
        _server_options,
    )(command)


def _servers(settings: "Settings", options: dict[str, Any]) -> "Servers":
    """Takes the server options out of `options`."""
    from dashboard.launcher import choose_port
    from debatewatch.monitoring import Servers
    from streams.listening import Listener

    listener = functools.partial(
        Listener, host=options.pop("host"), token=settings.token.get_secret_value()
    )
    port, metrics_port = options.pop("port"), options.pop("metrics_port")
    shown = not options.pop("no_dashboard", False)
    return Servers(
        dashboard=choose_port(listener(port or 0)) if shown else None,
        metrics=listener(metrics_port) if metrics_port else None,
        open_browser=not options.pop("no_browser") and sys.stderr.isatty(),
    )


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


def _keep_labels(settings: "Settings", id: str, day: datetime.date) -> None:
    from core.corpora.elecdeb import Archive
    from core.corpora.elecdeb_labels import load_debate
    from streams.store.database import Database
    from streams.store.labels import save_labels

    save_labels(Database(settings.home), id, load_debate(Archive(settings.data), day))


def _replay(
    id: str | None, speed: str | None, replace: bool, no_worker: bool, **options: Any
) -> bool:
    from debatewatch.monitoring import monitor
    from debatewatch.settings import load_settings
    from streams.sources.replay import Replay
    from streams.store.debates import Debate

    settings = load_settings()
    servers = _servers(settings, options)
    pace = _speed(speed or ("1" if servers.dashboard else "max"))
    transcript = api.open_transcript(**options)
    debate = Debate(id or transcript.default_id, transcript.date, transcript.cast)
    log.info("Replaying %s, with evidence dated before %s", debate.id, debate.date)
    source = Replay(transcript.fragments, pace)
    if day := api.archived_day(options["source"]):
        _keep_labels(settings, debate.id, day)
    return monitor(
        settings, debate, source, servers, keys=source.keys, afresh=replace, work=not no_worker
    )


@click.command()
@click.option("--speed", default="8", metavar="N|max", help="A multiple of speaking pace.")
@click.option("--no-dashboard", is_flag=True, help="Exit when the debate ends.")
@_server_options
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
@_stream_options
def replay(**options: Any) -> None:
    """Stream a file, or an archived debate named by its date, through the agents."""
    if not _replay(**options):
        sys.exit(_INTERRUPTED)


@click.command()
@click.option("--replace", is_flag=True, help="Discard the archive's stored results first.")
def archive(replace: bool) -> None:
    """Analyse and store every archived debate, 1960 to 2020. The same command resumes."""
    from core.corpora.elecdeb import Archive
    from debatewatch.settings import load_settings
    from streams.store.database import Database
    from streams.store.debates import health

    settings = load_settings()
    database = Database(settings.home)
    headless = {"host": "127.0.0.1", "port": None, "metrics_port": None, "no_browser": True}
    for day in map(str, Archive(settings.data).dates):
        if not replace and health(database, day).state == "finished":
            continue
        if not _replay(day, "max", replace, False, source=day, no_dashboard=True, **headless):
            sys.exit(_INTERRUPTED)


def _live_source(settings: "Settings", options: dict[str, Any]) -> "Source":
    from streams.sources import lines

    given = [name for name in ("file", "http", "kafka", "audio") if options[name]]
    if len(given) > 1:
        raise click.UsageError(f"Choose one of --{' and --'.join(given)}.")
    if options["file"]:
        return functools.partial(
            lines.growing_file, path=options["file"], columns=options["columns"]
        )
    if options["http"]:
        from streams.listening import Listener
        from streams.sources.http import http_endpoint

        listener = Listener(options["http"], options["host"], settings.token.get_secret_value())
        return functools.partial(http_endpoint, listener=listener)
    if options["kafka"]:
        from streams.sources.topic import input_topic

        if (cluster := settings.cluster()) is None:
            raise click.UsageError("--kafka needs DEBATEWATCH_KAFKA set to a broker's address.")
        return functools.partial(input_topic, cluster=cluster)
    if options["audio"]:
        from streams.sources.audio import transcribed_audio

        return functools.partial(
            transcribed_audio, location=options["audio"], model=options["whisper"]
        )
    return functools.partial(lines.standard_input, columns=options["columns"])


@click.command()
@click.option("--id", required=True, help="The name to store it under; the same one resumes.")
@speech_options
@click.option(
    "--file", type=click.Path(dir_okay=False, path_type=Path), help="Follow a growing file."
)
@click.option("--http", type=_PORT, metavar="PORT", help="Take POST /fragments on this port.")
@click.option("--kafka", is_flag=True, help="Read the Kafka input topic.")
@click.option("--audio", metavar="FILE|URL", help="Transcribe what ffmpeg can read.")
@click.option("--whisper", default="openai/whisper-base", help="The model for --audio.")
@click.option(
    "--silence",
    type=click.FloatRange(0, min_open=True),
    help="Seconds that an unfinished sentence waits for more.  [default: 5; 30 with --audio]",
)
@_stream_options
def live(id: str, date: str | None, silence: float | None, **options: Any) -> None:
    """Take a debate as it is spoken, by default from standard input. --date defaults to today."""
    from core.dates import parse_day
    from core.transcripts.speakers import Cast
    from debatewatch.monitoring import monitor
    from debatewatch.settings import load_settings
    from streams.store.database import Database
    from streams.store.debates import Debate, find_debate

    settings = load_settings()
    source = _live_source(settings, options)
    # A debate that is resumed after midnight keeps its day.
    stored = None if options["replace"] else find_debate(Database(settings.home), id)
    day = parse_day(date) if date else stored.date if stored else None
    if day is None and (options["file"] or Path(options["audio"] or "").is_file()):
        raise click.UsageError("A file may be of any day. Give the debate's, as --date 2016-09-26.")
    cast = Cast(renames=options["speakers"], moderators=options["moderators"])
    debate = Debate(id, day or datetime.date.today(), cast)
    log.info("Taking in %s, with evidence dated before %s", id, debate.date)
    monitor(
        settings,
        debate,
        source,
        _servers(settings, options),
        silence=silence or (30.0 if options["audio"] else 5.0),
        afresh=options["replace"],
        work=not options["no_worker"],
    )


@click.command()
@_server_options
def dashboard(**options: Any) -> None:
    """Serve the dashboard over the stored debates."""
    from debatewatch.monitoring import show_dashboard
    from debatewatch.settings import load_settings

    settings = load_settings()
    show_dashboard(settings, _servers(settings, options))


@click.command()
def worker() -> None:
    """Add capacity to the agents on Kafka."""
    from debatewatch.monitoring import run_worker
    from debatewatch.settings import load_settings

    run_worker(load_settings())


COMMANDS = (demo, replay, archive, live, dashboard, worker)
