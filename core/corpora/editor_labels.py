"""The model-labelled files in `labels/`, and the transcripts that they were made on.

A label names its sentence by a key, so that the project holds no outside text and a label
outlasts a change in how sentences are numbered.
"""

import collections
import csv
import functools
import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from debatewatch.core.dates import parse_day
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import cache_folder
from debatewatch.core.records import Sentence
from debatewatch.core.transcripts.reader import ReadOptions, file_bytes, read_transcript

LABELS = Path(__file__).with_name("labels")
# An editor would probably write up a sentence with this chance.
POSITIVE = 0.4
UNLISTED = 0.02


class _File(NamedTuple):
    """`name` is the file's under DEBATEWATCH_DATA/transcripts."""

    name: str
    repository: str
    commit: str
    path: str

    def fetched(self, data: Path | None) -> Path:
        if data is not None:
            return data / "transcripts" / self.name
        import pooch

        url = f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{self.path}"
        try:
            folder, shown = cache_folder() / "corpora", sys.stderr.isatty()
            return Path(pooch.retrieve(url, None, self.name, folder, progressbar=shown))
        except OSError as error:
            raise DebatewatchError(
                f"Could not download {url}: {error}. Check the connection, or set "
                f"DEBATEWATCH_DATA to a folder that holds transcripts/{self.name}."
            ) from error


_PRIMARIES = _File(
    "2019-2020-democratic-primaries.csv",
    "josephworkoff/Debate-Transcript-Tool",
    "9d20f1ed9b512722caf733b4607e1ba4ba310192",
    "debate_transcripts_v3_2020-02-26.csv",
)
# Every candidate in these is a Democrat.
PRIMARY_DEBATES = {
    "2015-10-13": _File(
        "2015-10-13-democratic-primary.app.html",
        "dvdwllc/debate-analysis",
        "9da0eda9fee63eb6da79727e7c9adbea267c2f3c",
        "sample_html/Presidential Candidates Debates_ Democratic Candidates Debate in Las Vegas, "
        "Nevada.html",
    )
} | dict.fromkeys(
    """2019-06-26 2019-06-27 2019-07-30 2019-07-31 2019-09-12 2019-10-15 2019-11-20 2019-12-19
    2020-01-14 2020-02-07 2020-02-19 2020-02-25""".split(),
    _PRIMARIES,
)
# The editor protocol's debates. No model learns from them.
EDITOR_DEV = {
    "2024-06-26": _File(
        "2024-06-26-uk-sunak-starmer.whisperx.json",
        "Pseudonym-Username/Analysing-Political-Discourse-in-UK-Election-Debates-using-NLP",
        "17dc7183ae7b40939cf7c270fc14dfa6183d1c26",
        "transcription/data/deb_2024_06_26.json",
    ),
    "2024-06-27": _File(
        "2024-06-27-biden-trump.cnn.txt",
        "chiragnemani/PresidentialDebate_2024-ThematicAnalysis",
        "6204fe867bc339f5f7b590ddabf72643ce4c4858",
        "CNN_raw_transcript.txt",
    ),
    "2024-09-10": _File(
        "2024-09-10-harris-trump.abc.txt",
        "twynb/debate-analysis",
        "049cfb104c22b088213c54ed11d9c6e3d82fed4e",
        "debate_transcript.txt",
    ),
}


class Judgement(NamedTuple):
    chance: float
    type: str


def transcript_sentences(debate: str, data: Path | None) -> list[Sentence]:
    file = (PRIMARY_DEBATES | EDITOR_DEV)[debate].fetched(data)
    options = ReadOptions(date=parse_day(debate))
    return list(read_transcript(file.name, file_bytes(file), options).sentences())


def key_of(text: str) -> str:
    return hashlib.sha1(re.sub("[^a-z0-9]", "", text.lower()).encode()).hexdigest()[:8]


@functools.cache
def _rows(name: str) -> dict[str, list[dict[str, str]]]:
    by_debate = collections.defaultdict(list)
    with (LABELS / f"{name}.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            by_debate[row["debate"]].append(row)
    return dict(by_debate)


class KeyedLabels:
    """One debate's labels, by `seq`. `None` means that the debate was not read for them."""

    def __init__(self, debate: str, sentences: Sequence[Sentence]) -> None:
        self._debate = debate
        self._places = collections.defaultdict(list)
        for sentence in sentences:
            self._places[key_of(sentence.text)].append(sentence.seq)

    def _place(self, key: str, near: str) -> int | None:
        return min(self._places.get(key, ()), key=lambda seq: abs(seq - int(near)), default=None)

    def _placed(self, name: str) -> Iterator[tuple[int, dict[str, str]]]:
        for row in _rows(name).get(self._debate, ()):
            if (seq := self._place(row["key"], row["seq"])) is not None:
                yield seq, row

    def judgements(self, name: str) -> dict[int, Judgement] | None:
        rows = self._placed(name)
        return {seq: Judgement(float(r["percent"]) / 100, r["type"]) for seq, r in rows} or None

    def checkable(self) -> set[int] | None:
        return {seq for seq, _ in self._placed("checkable")} or None

    def denials(self) -> set[tuple[int, int]]:
        """Each sentence that denies an earlier one, with that one."""
        return {
            (seq, target)
            for seq, row in self._placed("denials")
            if (target := self._place(row["target_key"], row["target_seq"])) is not None
        }
