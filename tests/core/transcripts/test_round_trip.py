"""Random debates, written in every text shape, must come back as they were."""

import csv
import html
import io
import itertools
import json
import random
import textwrap

import pytest

from debatewatch.core.transcripts.feeds import head_is_enough, read_lines
from debatewatch.core.transcripts.segmenter import segment
from tests.core.transcripts.support import read

PEOPLE = ["Jane Roe", "Omar Vale", "Ida McThorne", "Tunde O'Keefe", "Zoë Núñez", "Li Page"]
SENTENCES = [
    "The bridge needed new cables.",
    "Here is my plan: cut the waste.",
    "Health Care: we will fix it.",
    "Mr. Smith sent U.S. troops at a cost of $3.5 trillion.",
    "Look: it failed, and you know it.",
    "Is that what you told the council?",
    "At 10:30 we met the bank.",
    "Four more years!",
    "She said “no” & left; nobody was surprised.",
    "It is (in my view) on every page of the report.",
    "Never.",
    "101 families lost their homes.",
    "Mr. Smith, my question is this: why now?",
    "Thank you.",
]


def debate(seed):
    """Turns of (name, second, text). Everyone speaks at least twice, as people in debates do."""
    chance = random.Random(seed)
    cast = chance.sample(PEOPLE, chance.randint(2, 4))
    order = [*cast, *cast, *chance.choices(cast, k=chance.randint(0, 12))]
    names = [name for name, _ in itertools.groupby(order)]
    return [
        (name, 20 * index + 1, chance.sample(SENTENCES, chance.randint(1, 4)))
        for index, name in enumerate(names)
    ]


def last(name):
    return name.split()[-1]


def clock(second, mark="."):
    return f"00:{second // 60:02}:{second % 60:02}{mark}000"


def short(second):
    return f"{second // 60}:{second % 60:02}"


def each_turn(write, head="", between="\n", foot=""):
    def writer(turns):
        written = (write(name, second, " ".join(said)) for name, second, said in turns)
        return head + between.join(written) + foot

    return writer


def paragraphs(label):
    return lambda turns: "\n\n".join(label(n, t) + "\n\n".join(said) for n, t, said in turns)


def wrapped(text, width=38):
    return "\n".join(textwrap.wrap(text, width, break_on_hyphens=False))


def numbered(turns):
    lines = each_turn(lambda n, t, s: wrapped(f"MS. {last(n).upper()}: {s}"))(turns).split("\n")
    return "\n\n".join(f"{index % 25 + 1:2}   {line}" for index, line in enumerate(lines))


def cues(label, timing, head="", numbers=None):
    def writer(turns):
        shown = [
            (second + index, (label(name) if index == 0 else "") + row)
            for name, second, said in turns
            for index, row in enumerate(wrapped(" ".join(said)).split("\n"))
        ]
        return head + "\n\n".join(
            (f"{numbers + count}\n" if numbers else "") + f"{timing(second)}\n{row}"
            for count, (second, row) in enumerate(shown)
        )

    return writer


def arrow(second, mark="."):
    return f"{clock(second, mark)} --> {clock(second + 1, mark)}"


def table(separator):
    def writer(turns):
        file = io.StringIO()
        rows = [(short(second), name, " ".join(said)) for name, second, said in turns]
        csv.writer(file, delimiter=separator).writerows([("Time", "Speaker", "Text"), *rows])
        return file.getvalue().replace("\r\n", "\n")

    return writer


ASS = (
    "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
)
LIVE_SHAPES = {
    "capitals": each_turn(lambda n, t, s: f"{last(n).upper()}: {s}", "The Town Debate\n\n"),
    "paragraphs": paragraphs(lambda n, t: f"{n.upper()}: "),
    "wrapped": each_turn(lambda n, t, s: wrapped(f"{last(n).upper()}: {s} [cross talk]")),
    "full names": paragraphs(lambda n, t: f"{n}: "),
    "surnames": each_turn(lambda n, t, s: f"{last(n)}: {s}"),
    "markdown": each_turn(lambda n, t, s: f"**{n}:** {s}", "# The Town Debate\n", "\n\n"),
    "stamp after": paragraphs(lambda n, t: f"{n} ({short(t)}):\n"),
    "stamp before": each_turn(lambda n, t, s: f"[{clock(t)}] {n}: {s}"),
    "otter": each_turn(lambda n, t, s: f"{n}  {short(t)}\n{s}", foot="\nTranscribed by Notes"),
    "zoom": each_turn(lambda n, t, s: f"[{n}] {clock(t)[:8]}\n{s}", between="\n\n"),
    "record": each_turn(lambda n, t, s: f"  Ms. {last(n).upper()} of Ohio. {s}"),
    "srt": cues(lambda n: f">> {last(n).upper()}: ", lambda t: arrow(t, ","), numbers=101),
    "vtt": cues(lambda n: f"<v {n}>", arrow, "WEBVTT\n\nNOTE made by hand\n\n"),
    "sbv": cues(lambda n: f"{n.upper()}: ", lambda t: f"{clock(t)},{clock(t + 1)}"),
    "json lines": each_turn(
        lambda n, t, s: json.dumps({"speaker": n, "start": t, "text": s}), "loading the model\n"
    ),
}
SHAPES = LIVE_SHAPES | {
    "one line": each_turn(lambda n, t, s: f"{last(n).upper()}: {s}", between=" "),
    "titles": each_turn(lambda n, t, s: f"Senator {last(n)}. {s}", between="\n\n"),
    "names alone": paragraphs(lambda n, t: f"{n}\n\n"),
    "teams": each_turn(lambda n, t, s: f"{n}\n{t // 60} minutes {t % 60} seconds\n{s}"),
    "teams cues": each_turn(lambda n, t, s: f"0:{t // 60}:{t % 60}.0 --> 0:9:9.0\n{n}\n{s}"),
    "dashes": each_turn(lambda n, t, s: f"{n} - {s}"),
    "tabs": each_turn(lambda n, t, s: f"{short(t)}\t{n}\t{s}"),
    "brackets": each_turn(lambda n, t, s: f"[{n}] {s}"),
    "line numbers": numbered,
    "html": each_turn(
        lambda n, t, s: f"<p><b>{n}:</b> {html.escape(s)}</p>",
        "<html><body><div>Share: Mail</div><div>",
        foot="</div><div>Subscribe today.</div></body></html>",
    ),
    "ass": each_turn(
        lambda n, t, s: f"Dialogue: 0,{clock(t)[1:-1]},{clock(t + 5)[1:-1]},A,{n},0,0,0,,{s}", ASS
    ),
    "ttml": each_turn(
        lambda n, t, s: f'<p begin="{t}s" dur="5s">{n}: {html.escape(s)}</p>',
        '<tt xmlns="http://www.w3.org/ns/ttml"><body><div>',
        foot="</div></body></tt>",
    ),
    "csv": table(","),
    "semicolons": table(";"),
    "tsv": table("\t"),
    "json": lambda turns: json.dumps(
        [{"name": n, "text": " ".join(said)} for n, _, said in turns], indent=1, ensure_ascii=False
    ),
}
SAVINGS = [
    (ending, encoding)
    for ending in ("\n", "\r\n", "\r")
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")
]


def spoken(turns):
    return [(last(name).upper(), text) for name, _, said in turns for text in said]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_debate_comes_back_from_each_shape_however_it_was_saved(shape):
    for seed, (ending, encoding) in enumerate(SAVINGS * 2):
        turns = debate(seed)
        text = SHAPES[shape](turns)
        assert read(text.replace("\n", ending).encode(encoding)) == spoken(turns), seed


@pytest.mark.parametrize("shape", LIVE_SHAPES)
def test_a_live_feed_is_read_alike_however_much_of_it_came_at_once(shape):
    for seed in range(8):
        turns = debate(seed)
        lines = LIVE_SHAPES[shape](turns).split("\n")
        least = next(count for count in range(len(lines)) if head_is_enough(lines[:count]))
        for count in (least, least + 2, len(lines)):
            fragments = read_lines(iter(lines), lines[:count], {}, lambda error, line: None)
            found = [(each.speaker, each.text) for each in segment(fragments)]
            assert found == spoken(turns), seed
