"""The text of the ElecDeb60to20 debates, and how they are split."""

import csv
import datetime
import functools
import html
import io
import re
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Literal

from debatewatch.core.corpora.casts import known_casts
from debatewatch.core.corpora.origins import ELECDEB
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Fragment, Sentence
from debatewatch.core.transcripts.people import settled
from debatewatch.core.transcripts.speakers import Cast
from debatewatch.core.transcripts.transcript import Transcript

Split = Literal["train", "dev", "test", "reserved"]
_HELD_OUT: dict[Split, tuple[str, ...]] = {
    "dev": ("1976-10-22", "1992-10-13", "2000-10-11", "2020-10-07"),
    "test": ("1960-10-13", "1984-10-21", "1996-10-09", "2004-10-05", "2016-09-26"),
    "reserved": ("1980-09-21", "2004-10-08", "2008-10-15", "2020-10-22"),
}
# No file name ties 2020's texts to their dates.
_TEXTS_OF_2020 = {"2020-09-29": "46_2020", "2020-10-07": "44_2020", "2020-10-22": "45_2020"}
_MISDATED = {"2020-10-29": "2020-09-29"}
_MISSPELT = {
    "ROMNEHY": "ROMNEY",
    "REAGAV": "REAGAN",
    "FREDERIC": "FREDERICK",
    "HARRYELLIS": "ELLIS",
}
_ANNOTATION_NAME = re.compile(r"(\d{4}_\d\d[A-Za-z]{3})(?:_(\d+_\d{4})|[_\d]*)\.ann")
_LABEL = re.compile(
    r"(?:^|(?<=[.?!] ) *)(?:\(CROSSTALK\))?_?([A-Z][A-Zc_']{2,}(?:\(\w+\))?) {0,2}[:;] "
)
# The texts of 1984 keep their publisher's subheadings, set off by spaces at the end of a turn.
_SUBHEADING = re.compile(r"(?<=[.?!'\]]) {2,}[A-Z][\w']+(?: (?:[A-Z][\w.']+|to|of|for))*(?<!\.)  $")
_RUN_ON = re.compile(r"(?<=[a-z]{2}[.?!])(?=[A-Z](?:[a-z]|\b))")


def split_of(date: datetime.date) -> Split:
    return next((name for name, days in _HELD_OUT.items() if str(date) in days), "train")


class Archive:
    """The corpus, read from `data` or from its pinned download."""

    def __init__(self, data: Path | None) -> None:
        self.data = data
        self.root = ELECDEB.open(data) / "data"

    @functools.cached_property
    def dates(self) -> list[datetime.date]:
        return sorted(self._texts.keys() | self._table.keys())

    def fragments(self, date: datetime.date) -> list[Fragment]:
        if date not in self.dates:
            days = ", ".join(map(str, self.dates))
            raise DebatewatchError(f"The archive has no debate on {date}. It has: {days}.")
        if date in self._texts:
            lines = [
                line for file in self._texts[date] for line in file.read_text("utf-8").splitlines()
            ]
        else:
            lines = self._table[date]
        known = known_casts()[date]
        names = _MISSPELT | {"MODERATOR": known.moderators[0]}
        fragments: list[Fragment] = []
        for line in known.mended(lines):
            line = html.unescape(_SUBHEADING.sub("", re.sub("\xa0|Â&nbsp;", " ", line)))
            # What precedes a line's first label is a heading or a stage direction.
            _, *turns = _LABEL.split(line)
            for label, text in zip(turns[::2], turns[1::2], strict=True):
                if label not in ("TOPIC", "SPEAKERS"):
                    speaker, spaced = (
                        names.get(label, label).replace("_", " "),
                        _RUN_ON.sub(" ", text),
                    )
                    fragments.append(Fragment(speaker=speaker, text=spaced, new_turn=True))
        return fragments

    def cast(self, date: datetime.date, told: Cast | None = None) -> Cast:
        """The known cast, with a user's corrections."""
        fragments, told = self.fragments(date), told or Cast()
        known = known_casts()[date].cast(fragments)
        both = {"labels": known.labels, "roles": known.roles | told.roles}
        return settled(fragments, told.model_copy(update=both))

    def transcript(self, date: datetime.date, told: Cast | None = None) -> Transcript:
        return Transcript(str(date), self.fragments(date), self.cast(date, told), str(date))

    def sentences(self, date: datetime.date) -> list[Sentence]:
        """With the names and roles of the known cast."""
        return list(self.transcript(date).sentences())

    @functools.cached_property
    def annotations(self) -> dict[datetime.date, list[Traversable]]:
        """The brat files of each debate, which hold its claims, premises and relations."""
        files: dict[datetime.date, list[Traversable]] = {}
        for file in sorted((self.root / "annotations/relations").iterdir(), key=lambda f: f.name):
            if match := _ANNOTATION_NAME.fullmatch(file.name):
                date = datetime.datetime.strptime(match[1], "%Y_%d%b").date()
                files.setdefault(date, []).append(file)
        return files

    @functools.cached_property
    def _texts(self) -> dict[datetime.date, list[Traversable]]:
        stems = [(datetime.date.fromisoformat(day), stem) for day, stem in _TEXTS_OF_2020.items()]
        for date, files in self.annotations.items():
            matches = (_ANNOTATION_NAME.fullmatch(file.name) for file in files)
            # The 2016 files are cut short, so that year is read from the table.
            stems += [(date, m[2]) for m in matches if m and m[2] and date.year != 2016]
        texts: dict[datetime.date, list[Traversable]] = {}
        for date, stem in stems:
            if (file := self.root / f"annotations/components/{stem}.txt").is_file():
                texts.setdefault(date, []).append(file)
        return texts

    @functools.cached_property
    def _table(self) -> dict[datetime.date, list[str]]:
        lines: dict[datetime.date, list[str]] = {}
        for row in csv.DictReader(io.StringIO((self.root / "full_debates.csv").read_text("utf-8"))):
            day = str(datetime.datetime.strptime(row["date"], "%d/%m/%Y").date())
            speaker = re.sub(r"[^A-Z']+", "_", row["speaker"].upper().split(",")[0]).strip("_")
            lines.setdefault(datetime.date.fromisoformat(_MISDATED.get(day, day)), []).append(
                f"{speaker}: {' '.join(row['concatenated_speech'].split())}"
            )
        return lines
