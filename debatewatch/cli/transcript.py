"""The command that shows how a transcript is read."""

from typing import Any

import click

from debatewatch import api
from debatewatch.cli.options import (
    as_json,
    print_json,
    print_text,
    report_reading,
    transcript_options,
)


@click.command()
@transcript_options
@as_json
def transcript(as_json: bool, **reading: Any) -> None:
    """Show how a transcript is read: its sentences, then its people and doubts. Loads no model."""
    read = api.open_transcript(**reading)
    for sentence in read.sentences():
        if as_json:
            print_json(sentence.model_dump())
        else:
            print_text(f"[{sentence.seq}] {sentence.speaker or '?'}: {sentence.text}")
    report_reading(read, most_doubts=None)
