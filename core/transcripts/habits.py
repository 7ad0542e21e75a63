"""Decides what is a speaker's label from what recurs at the start of a text's turns."""

import collections
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from debatewatch.core.transcripts.clock import Stamp, leading_stamp
from debatewatch.core.transcripts.label_forms import (
    Case,
    Form,
    Label,
    inner_labels,
    opening_label,
)
from debatewatch.core.transcripts.names import TITLES, parse_name

# More prose than this before the first label is speech by someone unnamed, not a preamble.
LONGEST_PREAMBLE = 250
SENTENCE_END = re.compile(r"[.?!…][\"'”’)\]]*$")
# Ordinary speech often takes these forms, so they count only where they are the text's own.
_WEAK_FORMS = ("stop", "dash", "bracket", "alone")
_ARROWS = re.compile(r"(?:(?<!\S)-+)?>>+")
_TITLED = re.compile(rf"\b(?i:{'|'.join(TITLES - {'the'})})\.? ([A-Z][\w'’-]+)")
_ACCEPTED, _CERTAIN = 2, 3


class Style(NamedTuple):
    form: Form
    case: Case
    announced: bool


class Verdict(NamedTuple):
    is_label: bool
    sure: bool = True


def turns_in(text: str) -> Iterator[tuple[str, bool]]:
    """A line's parts, and whether `>>` announces a new speaker before each."""
    first, *others = _ARROWS.split(text) if ">>" in text else [text]
    yield first.strip(), False
    yield from ((other.strip(), True) for other in others)


class Habits:
    """A file is observed whole before it is judged, and a live feed line by line.

    `told` are labels that the user has named. Cues and cells are `broken` mid-sentence, so that
    their first words are not those of a turn.
    """

    def __init__(self, told: Iterable[str] = (), *, broken: bool = False) -> None:
        self._told = {parse_name(label).key for label in told}
        self._broken = broken
        self._people = collections.defaultdict[Style, collections.Counter[str]](collections.Counter)
        self._examples: dict[Style, dict[str, Label]] = {}
        self._first_seen: dict[Style, int] = {}
        self._weights = collections.Counter[Style]()
        self._lower_openings = collections.Counter[Style]()
        self._inner = collections.Counter[str]()
        self._timed_names = collections.Counter[str]()
        self._vocabulary: set[str] = set()
        self._addressed: set[str] = set()
        self._initials: set[str] = set()
        self._main: Style | None = None
        self._awaiting_time: str | None = None
        self._lines = self._words = self._stamps = self._finished = 0
        self._after_stamp = False

    @property
    def timed(self) -> bool:
        """Whether lines open with times as a rule."""
        return self._stamps > 1 and self._stamps >= self._lines / 4

    @property
    def punctuated(self) -> bool:
        return self._finished > self._lines / 20

    @property
    def has_regulars(self) -> bool:
        """Whether anyone has spoken twice."""
        return self._main is not None and max(self._people[self._main].values()) > 1

    def stamp(self, line: str) -> Stamp | None:
        stamp = leading_stamp(line)
        return stamp if stamp and (self.timed or not stamp.unsure) else None

    def observe(self, line: str) -> None:
        stamp = leading_stamp(line)
        self._lines += 1
        self._stamps += bool(stamp)
        self._finished += bool(SENTENCE_END.search(line))
        only_time = bool(stamp and not stamp.rest)
        if only_time and self._awaiting_time:
            self._timed_names[self._awaiting_time] += 1
        self._awaiting_time = None
        for text, announced in turns_in(stamp.rest if stamp else line):
            label = opening_label(text)
            if label and not label.is_heading and not (self._broken and self._is_speech(label)):
                self._count(label, Style(label.form, label.case, announced))
            speech = label.speech if label and label.form != "stop" else text
            for _, inner in inner_labels(speech):
                self._inner[inner.name] += 1
            words = speech.split()
            self._words += len(words)
            self._vocabulary.update(word.strip('.,?!;"“”') for word in set(words))
            self._addressed.update(name.upper() for name in _TITLED.findall(speech[:300]))
        self._after_stamp = only_time

    @staticmethod
    def _is_speech(label: Label) -> bool:
        return label.form in ("stop", "dash")

    def _count(self, label: Label, style: Style) -> None:
        people = self._people[style]
        key, named = label.key, label.looks_named
        people[key] += 1
        self._examples.setdefault(style, {}).setdefault(key, label)
        self._first_seen.setdefault(style, self._words)
        self._lower_openings[style] += label.speech[:1].islower()
        if label.form == "alone" and not self._after_stamp:
            self._awaiting_time = key
        weak = label.form in _WEAK_FORMS
        if not weak and people[key] == 1:
            self._initials.update(parse_name(label.name).initials)
        if label.has_function_word or (
            label.form == "stop" and not named and label.case != "upper"
        ):
            return
        telling = named or people[key] > 1 or (label.case == "upper" and not weak)
        self._weights[style] += (3 if telling else 1) * (1 if weak else 3)
        if self._main is None or self._weights[style] > self._weights[self._main]:
            self._main = style

    def sightings(self, key: str) -> int:
        """How often the person opens a turn, in forms that speech seldom takes."""
        return sum(
            people[key]
            for style, people in self._people.items()
            if style == self._main or style.form not in _WEAK_FORMS
        )

    def _is_ordinary(self, label: Label) -> bool:
        """Whether the text itself uses the label's words as words, as it would `health care`."""
        if label.case == "upper":
            return label.person.lower() in self._vocabulary or (
                len(label.person) > 2 and label.person in self._vocabulary
            )
        uncased = label.case == "lower" and not self.punctuated
        return not uncased and all(word.lower() in self._vocabulary for word in label.words)

    def _is_named(self, label: Label) -> bool:
        return label.looks_named or (label.key in self._addressed and label.case != "lower")

    def judge(self, label: Label, *, announced: bool, opens: bool, continues: bool) -> Verdict:
        """`opens`: nobody has spoken yet. `continues`: the line before left a sentence open."""
        if label.form == "voice" or (label.key in self._told and label.form != "stop"):
            return Verdict(True)
        style = Style(label.form, label.case, announced)
        if label.form in _WEAK_FORMS:
            return self._judge_weak(label, style, opens=opens, continues=continues)
        people = self._people[style]
        named, recurs = self._is_named(label), self.sightings(label.key) > 1
        shouted = label.case == "upper" and label.speech.isupper()
        habitual = style == self._main and (len(people) > 1 or opens or recurs)
        lower_speech = label.speech[:1].islower() and label.case != "lower" and not opens
        unusual_opening = lower_speech and self._lower_openings[style] <= 1 + people.total() / 5
        evidence = (
            (2, habitual),
            (2, recurs or label.key in self._initials),
            (2, named),
            (2, announced),
            (2, label.case == "upper" and not shouted),
            (2, opens and not habitual and bool(SENTENCE_END.search(label.speech))),
            (2 if label.form == "colon" else 1, label.start is not None),
            (1, self._lines >= 10 and self._sightings_share() > 0.9),
            (-3, label.has_function_word),
            (-2, not named and not (recurs and habitual) and self._is_ordinary(label)),
            (-2, unusual_opening and (self.punctuated or len(people) == 1) and not announced),
            (-2, continues and (label.case == "lower" or shouted) and len(people) == 1),
            (-2, label.case == "lower" and not label.speech and not (recurs and len(people) > 1)),
        )
        score = sum(points for points, holds in evidence if holds)
        if score >= _ACCEPTED:
            return Verdict(True, score >= _CERTAIN)
        return Verdict(False, label.case == "lower" or (label.has_function_word and score < 0))

    def _sightings_share(self) -> float:
        return self._people[self._main].total() / self._lines if self._main else 0.0

    def _is_credible(self, label: Label, style: Style) -> bool:
        if label.has_function_word:
            return False
        if self._is_named(label) or (label.form == "stop" and label.person.startswith("The ")):
            return label.looks_named or label.form != "stop" or label.case == "upper"
        recurs = self._people[style][label.key] > 1
        if label.form == "stop":
            return recurs and label.case == "upper"
        if self._is_timed(label):
            return True
        distinct = len(label.words) > 1 or label.case == "upper"
        return (recurs and distinct) or ((recurs or distinct) and not self._is_ordinary(label))

    def _is_timed(self, label: Label) -> bool:
        return label.key in self._timed_names and self._timed_names.total() >= self._stamps / 2

    def _judge_weak(self, label: Label, style: Style, *, opens: bool, continues: bool) -> Verdict:
        if self._broken and self._is_speech(label):
            return Verdict(False)
        if label.form == "stop":
            if label.name in ("Q", "A"):
                return Verdict(self._people[style]["Q"] > (label.name == "Q" and not opens))
            if label.case == "upper" and label.looks_named and not label.speech.isupper():
                return Verdict(True)
        if style != self._main or self._first_seen[style] > LONGEST_PREAMBLE:
            return Verdict(False)
        examples, count = self._examples[style].values(), self._people[style][label.key]
        credible = (each for each in examples if self._is_credible(each, style))
        several = next(credible, None) and next(credible, None)
        first = opens and label.looks_named and bool(label.words)
        seldom = self._broken and label.form == "alone" and self._sightings_share() < 0.25
        if seldom or not (several or first or self._is_timed(label)):
            return Verdict(False)
        sure = count > 1 or self._is_named(label) or self._is_timed(label)
        if label.form == "alone" and continues and not sure:
            return Verdict(False)
        accepted = self._is_credible(label, style)
        return Verdict(
            accepted, sure if accepted else label.form == "stop" or label.has_function_word
        )

    def judge_inner(self, label: Label) -> Verdict:
        """A label in mid-line, where its line break was lost."""
        if self._main is None or self._main.form != "colon" or label.is_heading:
            return Verdict(False)
        known = self._examples[self._main].get(label.key)
        if known and (label.case == "upper" or label.name == known.name):
            return Verdict(not known.has_function_word)
        if label.case != "upper" or label.speech.isupper() or label.has_function_word:
            return Verdict(False, known is None)
        run_together = self._inner.total() >= self._people[self._main].total()
        return Verdict(run_together or self._inner[label.name] > 1, sure=False)
