"""`debatewatch live`: a debate as it is spoken."""

import datetime
import functools
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from debatewatch.cli.options import speech_options
from debatewatch.cli.servers import PORT, chosen_intent, chosen_servers, stream_options

if TYPE_CHECKING:
    from debatewatch.settings import Settings
    from debatewatch.streams.feed import Source

log = logging.getLogger(__name__)


def _live_source(settings: "Settings", options: dict[str, Any]) -> "Source":
    from debatewatch.streams.sources import followed, lines

    given = [name for name in ("file", "http", "kafka", "audio") if options[name]]
    if len(given) > 1:
        raise click.UsageError(f"Choose one of --{' and --'.join(given)}.")
    if options["file"]:
        return functools.partial(
            followed.followed_file, path=options["file"], columns=options["columns"]
        )
    if options["http"]:
        from debatewatch.streams.listener import Listener
        from debatewatch.streams.sources.http import http_endpoint

        listener = Listener(options["http"], options["host"], settings.token.get_secret_value())
        return functools.partial(http_endpoint, listener=listener)
    if options["kafka"]:
        from debatewatch.streams.sources.topic import input_topic

        if (cluster := settings.cluster()) is None:
            raise click.UsageError("--kafka needs DEBATEWATCH_KAFKA set to a broker's address.")
        return functools.partial(input_topic, cluster=cluster)
    if options["audio"]:
        from debatewatch.streams.sources.audio import transcribed_audio

        return functools.partial(
            transcribed_audio, location=options["audio"], model=options["whisper"]
        )
    return functools.partial(lines.piped, columns=options["columns"])


@click.command()
@click.option("--id", required=True, help="The name to store it under; the same one resumes.")
@speech_options
@click.option(
    "--file", type=click.Path(dir_okay=False, path_type=Path), help="Follow a growing file."
)
@click.option("--http", type=PORT, metavar="PORT", help="Take POST /fragments on this port.")
@click.option("--kafka", is_flag=True, help="Read the Kafka input topic.")
@click.option("--audio", metavar="FILE|URL", help="Transcribe what ffmpeg can read.")
@click.option("--whisper", metavar="MODEL", help="For --audio.  [default: openai/whisper-base]")
@click.option(
    "--silence",
    type=click.FloatRange(0, min_open=True),
    help="Seconds that an unfinished sentence waits for more.  [default: 5; 30 with --audio]",
)
@click.option("--append", is_flag=True, help="Add to a finished debate.")
@stream_options
def live(id: str, date: str | None, silence: float | None, **options: Any) -> None:
    """Take a debate as it is spoken, by default from standard input. --date defaults to today."""
    from debatewatch.core.dates import parse_day
    from debatewatch.runner import take_in
    from debatewatch.settings import load_settings
    from debatewatch.sources import told_cast
    from debatewatch.streams.store.database import Database
    from debatewatch.streams.store.debates import Debate, find_debate
    from debatewatch.streams.store.inputs import InputLog

    settings = load_settings()
    source, intent = _live_source(settings, options), chosen_intent(options)
    # A debate that is resumed after midnight keeps its day.
    database = Database(settings.home)
    stored = find_debate(database, id) if intent != "replace" and InputLog(database, id) else None
    day = parse_day(date) if date else stored.date if stored else None
    if day is None and (options["file"] or Path(options["audio"] or "").is_file()):
        raise click.UsageError("A file may be of any day. Give the debate's, as --date 2016-09-26.")
    cast = told_cast(**{name: options[name] for name in ("speakers", "moderators", "roles")})
    debate = Debate(id, day or datetime.date.today(), cast)
    log.info("Taking in %s, with evidence dated before %s", id, debate.date)
    take_in(
        settings,
        debate,
        source,
        chosen_servers(settings, options),
        silence=silence or (30.0 if options["audio"] else 5.0),
        intent=intent,
        work=not options["no_worker"],
    )
