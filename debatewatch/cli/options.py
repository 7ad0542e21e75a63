"""Options and output that several commands share."""

import json
import logging
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from debatewatch.core.transcripts.transcript import Transcript

log = logging.getLogger(__name__)

Command = TypeVar("Command", bound=Callable[..., Any])

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")


def _pairs(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, str]:
    pairs = [value.partition("=") for value in values]
    if not all(name and value for name, _, value in pairs):
        raise click.BadParameter(f"write it as {option.make_metavar(context)}")
    return {name.strip(): value.strip() for name, _, value in pairs}


def stacked(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def speech_options(command: Command) -> Command:
    return stacked(
        click.option("--date", metavar="DAY", help="When the debate took place, as 2016-09-26."),
        click.option(
            "--column",
            "columns",
            multiple=True,
            callback=_pairs,
            metavar="ROLE=NAME",
            help="A table's column for text, speaker, start, end, date, debate or role.",
        ),
        click.option(
            "--speaker",
            "speakers",
            multiple=True,
            callback=_pairs,
            metavar="LABEL=NAME",
            help="Correct a speaker's name.",
        ),
        click.option(
            "--moderator", "moderators", multiple=True, metavar="NAME", help="Mark a moderator."
        ),
        click.option(
            "--role",
            "roles",
            multiple=True,
            callback=_pairs,
            metavar="NAME=ROLE",
            help="Correct a role: candidate, moderator, audience or unknown.",
        ),
    )(command)


def transcript_options(command: Command) -> Command:
    return stacked(
        click.argument("source"),
        speech_options,
        click.option("--debate", metavar="NAME", help="Pick a debate from a table of several."),
    )(command)


def print_json(record: Mapping[str, Any]) -> None:
    click.echo(json.dumps(record, ensure_ascii=False))


def _printable(line: str) -> str:
    """Control characters in a transcript must not drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", line)


def print_text(line: str) -> None:
    click.echo(_printable(line))


def report_reading(transcript: "Transcript", *, most_doubts: int | None = 8) -> None:
    """Logs who was found in what role, how much was left out, and what is in doubt."""
    lines = []
    for role in ("candidate", "moderator", "audience", "unknown"):
        if names := [person.name for person in transcript.people if person.role == role]:
            more = f" and {len(names) - 12} more" if names[12:] else ""
            lines.append(f"Role {role}: {', '.join(names[:12])}{more}.")
    count, share = transcript.left_out_words, transcript.left_out
    lines.append(f"Left out as not speech: {count:,} word(s) ({share:.1%}).")
    doubts = transcript.doubts
    lines += map(str, doubts[:most_doubts])
    if most_doubts is not None and doubts[most_doubts:]:
        lines.append(f"`debatewatch transcript` lists all {len(doubts)} doubts.")
    log.info("%s", _printable("\n".join(lines)))
