"""Decides what is a speaker's label from what recurs at the start of a text's turns."""

import collections
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from debatewatch.core.transcripts.clock import Stamp, leading_stamp
from debatewatch.core.transcripts.label_forms import (
    Case,
    Form,
    Label,
    inner_labels,
    opening_labels,
)
from debatewatch.core.transcripts.names import TITLES, parse_name

# More prose than this before the first label is speech by someone unnamed, not a preamble.
LONGEST_PREAMBLE = 250
SENTENCE_END = re.compile(r"(?:^|[.?!…][\"'”’)\]]*)(?:\s?[\[(][^\[\]()]{1,60}[\])]){0,3}(?<=.)$")
# Ordinary speech often takes these forms, so they count only where they are the text's own.
_WEAK_FORMS = ("stop", "dash", "bracket", "alone")
_ARROWS = re.compile(r"(?:(?<!\S)-+)?>>+")
_TITLED = re.compile(rf"\b(?i:{'|'.join(TITLES - {'the'})})\.? ([A-Z][\w'’-]+)")
_ACCEPTED, _CERTAIN = 2, 3

Tally = collections.Counter[str]


class Style(NamedTuple):
    form: Form
    case: Case
    announced: bool


class Place(NamedTuple):
    """Where a label stands: after `>>`, before all speech, after a speaker's, in mid-sentence."""

    announced: bool = False
    opens: bool = False
    follows_a_label: bool = False
    continues: bool = False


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
        self._people = collections.defaultdict[Style, Tally](collections.Counter)
        self._examples: dict[Style, dict[str, Label]] = {}
        self._first_seen: dict[Style, int] = {}
        self._weights = collections.Counter[Style]()
        self._lower_openings = collections.defaultdict[Style, Tally](collections.Counter)
        self._inner = collections.Counter[str]()
        self._timed_names: set[str] = set()
        self._vocabulary: set[str] = set()
        self._addressed: set[str] = set()
        self._initials: set[str] = set()
        self._main: Style | None = None
        self._awaiting_time: str | None = None
        self._lines = self._words = self._stamps = self._finished = self._timed_turns = 0
        self._after_stamp = self.has_regulars = False
        self._turns = collections.Counter[Style]()
        self._lower_turns = collections.Counter[Style]()

    @property
    def timed(self) -> bool:
        """Whether lines open with times as a rule."""
        return self._stamps > 1 and self._stamps >= self._lines / 4

    @property
    def punctuated(self) -> bool:
        return self._finished > self._lines / 20

    def stamp(self, line: str) -> Stamp | None:
        stamp = leading_stamp(line)
        return stamp if stamp and (self.timed or not stamp.unsure) else None

    def observe(self, line: str) -> None:
        stamp = leading_stamp(line)
        self._lines += 1
        self._stamps += bool(stamp) and not self._after_stamp
        self._finished += bool(SENTENCE_END.search(line))
        only_time = bool(stamp and not stamp.rest)
        if only_time and self._awaiting_time:
            self._timed_names.add(self._awaiting_time)
            self._timed_turns += 1
        self._awaiting_time = None
        for text, announced in turns_in(stamp.rest if stamp else line):
            labels = self.candidates(text)
            for label in labels:
                if not label.is_heading:
                    style = Style(label.form, label.case, announced)
                    self._count(label, style, weak=label.form in _WEAK_FORMS or len(labels) > 1)
            speech = labels[0].speech if labels and labels[0].form != "stop" else text
            for _, inner in inner_labels(speech):
                self._inner[inner.name] += 1
            words = speech.split()
            self._words += len(words)
            self._vocabulary.update(word.strip('.,?!;"“”') for word in set(words))
            self._addressed.update(parse_name(name).key for name in _TITLED.findall(speech[:300]))
        self._after_stamp = only_time

    def candidates(self, text: str) -> list[Label]:
        """What could open a line as its label, with the text's own form first."""
        labels = opening_labels(text)
        if self._broken:
            labels = tuple(e for e in labels if not (e.form in ("stop", "dash") or e.is_heading))
        return sorted(labels, key=lambda each: not self._main or each.form != self._main.form)

    def _count(self, label: Label, style: Style, *, weak: bool) -> None:
        people = self._people[style]
        key, named = label.key, label.looks_named
        people[key] += 1
        self._turns[style] += 1
        self.has_regulars |= people[key] > 1 and style == self._main
        self._examples.setdefault(style, {}).setdefault(key, label)
        self._first_seen.setdefault(style, self._words)
        lower = label.speech[:1].islower()
        if lower and not label.has_function_word:
            self._lower_openings[style][key] += 1
            self._lower_turns[style] += 1
        if label.form == "alone" and not self._after_stamp:
            self._awaiting_time = key
        if not weak and people[key] == 1:
            self._initials.update(parse_name(label.name).initials)
        if label.has_function_word or (
            label.form == "stop" and not named and label.case != "upper"
        ):
            return
        telling = named or (people[key] > 1 and not lower) or (label.case == "upper" and not weak)
        if lower and not telling and people[key] > 1 and len(people) == 1:
            return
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

    def judge(self, label: Label, place: Place) -> Verdict:
        if label.form == "voice" or (label.key in self._told and label.form != "stop"):
            return Verdict(True)
        style = Style(label.form, label.case, place.announced)
        if label.form in _WEAK_FORMS:
            return self._judge_weak(label, style, place)
        score = sum(points for points, holds in self._evidence(label, style, place) if holds)
        if score >= _ACCEPTED:
            return Verdict(True, score >= _CERTAIN)
        return Verdict(False, label.case == "lower" or (label.has_function_word and score < 0))

    def _evidence(self, label: Label, style: Style, place: Place) -> list[tuple[int, bool]]:
        """Points for and against a label that has a colon or a time."""
        named, lower = self._is_named(label), label.case == "lower"
        unusual = not (place.opens or place.announced) and self._opens_unusually(label, style)
        # `Health Care: we will` gains nothing by coming twice.
        least = self._lower_openings[style][label.key] if unusual else 1
        recurs = self.sightings(label.key) > least
        initials = parse_name(label.name).initials
        initialled = label.key in self._initials or any(map(self.sightings, initials))
        alone = len(self._people[style]) <= 1
        joins_others = place.follows_a_label and not alone
        every_line = self._labelled_share() > 0.9
        habitual = style == self._main and (place.opens or recurs or joins_others)
        # A meeting's captions label every cue, with names as people typed them.
        habitual |= every_line and self._broken and self._lines > 2 and place.follows_a_label
        regular = habitual and self.sightings(label.key) > max(2, self._turns[style] / 10)
        shouted = label.case == "upper" and label.speech.isupper()
        ordinary = not named and self._is_ordinary(label)
        mid_sentence = place.continues and not (recurs and place.follows_a_label)
        return [
            (2, habitual),
            (2, recurs or initialled),
            (2, named),
            (2, place.announced),
            (2, label.case == "upper" and not shouted),
            (2, place.opens and not habitual and bool(SENTENCE_END.search(label.speech))),
            (2 if label.form == "colon" else 1, label.start is not None),
            (1, every_line and self._lines >= 10),
            (-2 if regular and not label.speech[:1].islower() else -3, label.has_function_word),
            (-2, unusual),
            (-2, ordinary and (lower or not (habitual and (recurs or every_line)))),
            (-2, mid_sentence and (ordinary or (alone and (lower or shouted)))),
            (-2, lower and not label.speech and (alone or not recurs)),
        ]

    def _opens_unusually(self, label: Label, style: Style) -> bool:
        """Whether the speech starts in lower case, where that of the other speakers does not."""
        if not label.speech[:1].islower() or label.case == "lower" or self._main is None:
            return False
        if (self.timed or self._broken) and self._labelled_share() > 0.9 and self._lines > 1:
            return False
        people, lower = self._people[self._main], self._lower_openings[self._main]
        others = self._turns[self._main] - people[label.key]
        return style != self._main or self._lower_turns[self._main] - lower[label.key] <= others / 5

    def _labelled_share(self) -> float:
        """The share of lines that open in the main form."""
        form = self._main and self._main.form
        counts = (count for style, count in self._turns.items() if style.form == form)
        return sum(counts) / max(1, self._lines)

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
        return label.key in self._timed_names and self._timed_turns >= 0.8 * self._stamps

    def _judge_weak(self, label: Label, style: Style, place: Place) -> Verdict:
        if label.form == "stop":
            if label.name in ("Q", "A"):
                asked, answered = (self._people[style][letter] for letter in "QA")
                fits = place.opens or (self._main is not None and self._main.form == "stop")
                return Verdict(asked > 0 and (fits or asked + answered > 1))
            if label.case == "upper" and label.looks_named and not label.speech.isupper():
                return Verdict(True)
        if style != self._main or self._first_seen[style] > LONGEST_PREAMBLE:
            return Verdict(False)
        examples, count = self._examples[style].values(), self._people[style][label.key]
        credible = (
            each for each in itertools.islice(examples, 30) if self._is_credible(each, style)
        )
        several = next(credible, None) and next(credible, None)
        first = place.opens and label.looks_named and bool(label.words)
        seldom = self._broken and label.form == "alone" and self._labelled_share() < 0.25
        if seldom or not (several or first or self._is_timed(label)):
            return Verdict(False)
        sure = count > 1 or self._is_named(label) or self._is_timed(label)
        if label.form == "alone" and place.continues and not sure:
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
        if known and label.case == "upper":
            return Verdict(not known.has_function_word)
        if known and label.name == known.name and self.sightings(label.key) > 1:
            return Verdict(not known.has_function_word, sure=False)
        if label.case != "upper" or label.speech.isupper() or label.has_function_word:
            return Verdict(False, known is None)
        run_together = len(self._inner) >= self._turns[self._main]
        return Verdict(run_together or self._inner[label.name] > 1, sure=False)
