"""Options and output that several commands share."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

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
            help="A table's column for text, speaker, start, date or debate.",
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
    )(command)


def transcript_options(command: Command) -> Command:
    return stacked(
        click.argument("source"),
        speech_options,
        click.option("--debate", metavar="NAME", help="Pick a debate from a table of several."),
    )(command)


def print_json(record: Mapping[str, Any]) -> None:
    click.echo(json.dumps(record, ensure_ascii=False))


def print_text(line: str) -> None:
    """Control characters in a transcript must not drive the terminal."""
    click.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", line))
