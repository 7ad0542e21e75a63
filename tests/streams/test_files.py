"""Standard input and followed files."""

import functools
import os
import random
import types

import pytest

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.transcripts.reader import ReadOptions, read_transcript
from debatewatch.core.transcripts.segmenter import segment
from debatewatch.streams.sources import followed, lines

TRANSCRIPT = """The Harbor County Debate
October 1, 2024

MODERATOR: Good evening. What would you do about the ferry?
ROE: I would sell it [crosstalk and
applause] tomorrow. It’s a wreck.

DOE: Mr. Roe is wrong (laughter), as ever.
"""
CAPTIONS = "1\n00:00:01,000 --> 00:00:02,000\nROE: I would [crosstalk and\n\n"
CAPTIONS += "2\n00:00:02,000 --> 00:00:04,000\napplause] sell it.\nDOE: Never.\n"


@pytest.mark.parametrize("text", [TRANSCRIPT, CAPTIONS], ids=["prose", "captions"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_however_a_pipe_is_chunked_it_reads_as_the_file_does(text, line_end, monkeypatch):
    data = text.replace("\n", line_end).encode()
    whole = read_transcript("debate.txt", data, ReadOptions()).sentences()
    expected = [(each.speaker, each.text) for each in whole]
    assert not any("applause" in said or "Harbor" in said for _, said in expected)
    for seed in range(15):
        monkeypatch.setattr(lines, "_BLOCK_BYTES", random.Random(seed).randint(1, 10 * seed + 1))
        heard, (reading, writing) = [], os.pipe()
        os.write(writing, data)
        os.close(writing)
        stopping = types.SimpleNamespace(is_set=bool)
        feed = types.SimpleNamespace(write_when_ready=heard.extend, stopping=stopping, reject=None)
        lines.piped(feed, {}, reading)
        os.close(reading)
        sentences = segment(fragment for _, fragment in heard)
        assert [(each.speaker, each.text) for each in sentences] == expected


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(followed, "LAST_LINE_SECONDS", 0.3)
    return tmp_path / "captions.txt"


def following(path):
    return functools.partial(followed.followed_file, path=path, columns={})


def save_by_rename(path, text):
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_file_is_followed_through_saves_edits_and_rotations(night, file):
    opening = "ROE: Good evening to you all.\nDOE: We lost fifteen thousand jobs.\n"
    with night.taking(following(file)):
        file.write_text(opening)
        night.await_texts("Good evening to you all.", "We lost fifteen thousand jobs.")
        save_by_rename(file, opening + "ROE: That is so.\n")
        said = ["Good evening to you all.", "We lost fifteen thousand jobs.", "That is so."]
        night.await_texts(*said)

        with file.open("r+") as in_place:
            in_place.write(opening.replace("fifteen", "more than fifty") + "ROE: That is so.\n")
        said[1] = "We lost more than fifty thousand jobs."
        night.await_texts(*said)

        append(file, "DOE: Not by me.\n")
        file.rename(file.with_suffix(".1"))
        file.write_text("MODERATOR: Next, the ferry.\n")
        said += ["Not by me.", "Next, the ferry."]
        night.await_texts(*said)

        file.write_text("ROE: Sell it for scrap, I say, and soon.\n")
        night.await_texts(*said, "Sell it for scrap, I say, and soon.")
    append(file, "DOE: Never.\n")
    with night.taking(following(file)):
        night.await_texts(*said, "Sell it for scrap, I say, and soon.", "Never.")


def test_a_last_line_needs_no_line_end_and_may_still_grow(night, file):
    with night.taking(following(file)):
        file.write_text("ROE: It cost 15.")
        night.await_texts("It cost 15.")
        append(file, "5 million.\nDOE: Never.")
        night.await_texts("It cost 15.5 million.", "Never.")


def test_lines_that_roll_off_the_top_are_kept(night, file):
    rows = ["ROE: The ferry is a wreck.", "It leaks at both of its ends.", "Sell it for scrap."]
    with night.taking(following(file)):
        file.write_text("\n".join([*rows[:2], ""]))
        night.await_texts("The ferry is a wreck.", rows[1])
        file.write_text("\n".join([*rows[1:], ""]))
        night.await_texts("The ferry is a wreck.", *rows[1:])
    assert {each.speaker for each in night.results()} == {"ROE"}


def test_the_last_caption_is_read_from_a_utf16_file(night, file):
    file.write_text(CAPTIONS, "utf-16")
    with night.taking(following(file)):
        night.await_texts("I would sell it.", "Never.")


def test_another_file_is_not_added_to_a_stopped_debate(night, file):
    file.write_text("ROE: Good evening.\nDOE: Hello.\n")
    with night.taking(following(file)):
        night.await_texts("Good evening.", "Hello.")
    file.write_text("ROE: Good evening.\nPOE: This is another night.\n")
    with pytest.raises(DebatewatchError, match="--replace"):
        night.take(following(file))
    assert (night.texts(), night.health().state) == (["Good evening.", "Hello."], "stopped")
