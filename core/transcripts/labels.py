"""Finds who is speaking in lines of text, judging each label only by the lines before it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.clock import CLOCK, seconds
from debatewatch.core.transcripts.names import TITLES, parse_name

_STAMP = rf"[\[(]?\s?({CLOCK})\s?[\])]?"
_LEADING_STAMP = re.compile(rf"(?:[\[(]({CLOCK})[\])]|({CLOCK})(?=$| [-–|]? ?[^a-z]))[ |–-]*")
_COLON_LABEL = re.compile(
    rf"(?:\([A-Z ]+\) )?[*_]{{0,2}}(?P<label>(?:[^\W\d_]|\[)[^:：!?\"“”]{{0,110}}?) ?(?:{_STAMP})?"
    rf"[*_]{{0,2}} ?[:：](?!//|\d\d)[*_]{{0,2}} ?(?:[\[(]({CLOCK})[\])])?"
)
_STAMPED_LABEL = re.compile(rf"(?P<label>[^\W\d_][^:!?.,]{{0,40}}?) {_STAMP}$()")
_PERIOD_LABEL = re.compile(
    r"(?P<label>(?:M[RSrs][Ss]?\.|Dr\.|The|Senator|Governor|(?:Vice )?President) "
    r"[A-Z][A-Z'’ -]{2,30})[.;](?: |$)()()"
)
_INNER_LABEL = re.compile(r"(?<=[.?!…)\]-] )(?=([A-Z][A-Z'’]{2,30}): )")
_PARTICLES = frozenset("van von de del da di la le bin al el of the and".split())
# Words that open a clause with a colon, and are no one's name.
_COMMON_WORDS = frozenset(
    """i we you he she it they this that these those here here's that's it's there what why how and
    but so now well yes no okay ok look listen remember note fact first second third fourth finally
    number one two three four five step point plan my our your his her their is are was said say
    says truth answer example problem reason result bottom line quote again folks simple simply
    think let me ask in on for to message promise warning rule lesson translation""".split()
)
_HEADINGS = re.compile(
    r"\W*(participants?|candidates|moderators|speakers|panelists|source|date|title|topic|location|"
    r"transcript|sponsors?|url|published|updated|citation)",
    re.IGNORECASE,
)


class Label(NamedTuple):
    name: str
    start: float | None
    speech: str

    @property
    def is_heading(self) -> bool:
        return bool(_HEADINGS.fullmatch(self.name))


def _case_of(name: str) -> str:
    surname = re.sub(r"^Ma?c", "", name.split()[-1])
    return "upper" if surname.isupper() else "lower" if name.islower() else "title"


class LabelReader:
    """Turns lines into fragments, carrying the speaker from one line to the next."""

    def __init__(self) -> None:
        self.speaker: str | None = None
        self._start: float | None = None
        self._surnames: set[str] = set()
        self._cases: set[str] = set()

    def find(self, line: str, *, announced: bool = False) -> Label | None:
        """The label that opens a line. `announced` means that a change of speaker is certain."""
        line = " ".join(line.split())
        stamp = _LEADING_STAMP.match(line)
        line = line[stamp.end() :] if stamp else line
        for pattern in (_STAMPED_LABEL, _COLON_LABEL, _PERIOD_LABEL):
            if not (match := pattern.match(line)):
                continue
            time = match[2] or match[3] or (stamp and (stamp[1] or stamp[2]))
            label = Label(match["label"].strip(), seconds(time or ""), line[match.end() :].strip())
            certain = announced or bool(time)
            if pattern is _STAMPED_LABEL and label.name.islower():
                continue
            if label.is_heading or self._is_name(label, certain=certain):
                return label
        return None

    def _is_name(self, label: Label, *, certain: bool) -> bool:
        if re.fullmatch(r"\[[\w .'’-]{1,40}\]|speaker[ _]?\w{1,3}", label.name, re.IGNORECASE):
            return True
        name = re.split(r",| ?\(| [-–—] |/", label.name)[0]
        words = [word for word in name.split() if word.lower().rstrip(".") not in TITLES]
        if len(words) > 4 or not re.fullmatch(r"[\w .'’#-]+", name):
            return False
        if label.name.count("(") != label.name.count(")"):
            return False
        if any(word.lower().replace("’", "'") in _COMMON_WORDS for word in words if len(word) > 1):
            return False
        if any(word.endswith(".") and len(word) > 4 for word in words) or name in ("I", "i"):
            return False
        role = label.name[len(name) :]
        if role.startswith(",") and _case_of(name) != "lower":
            # "Mr. Smith, my question is:" addresses a person and does not name the speaker.
            spoken = {word.lower() for word in role.split()} & (_COMMON_WORDS - {"for"})
            if spoken or (role.islower() and not certain and not TITLES & set(role.split())):
                return False
        case = _case_of(name)
        if case != "lower" and any(w[0].islower() and w not in _PARTICLES for w in words):
            return False
        if certain or not self._cases or (len(words) <= 1 and self._knows(label.name)):
            return case != "lower" or len(words) <= 2
        if case == "upper":
            return case in self._cases or not label.speech.isupper()
        return case in self._cases or (case == "title" and len(name.split()) > 1)

    def _knows(self, name: str) -> bool:
        return parse_name(name).key in self._surnames

    def read(self, line: str, start: float | None = None) -> Iterator[Fragment]:
        for index, turn in enumerate(re.split(r"(?<!\S)>>+", " ".join(line.split()))):
            for position, part in enumerate(self._split_at_known_speakers(turn.strip())):
                yield from self._read_part(part, start, announced=index > 0 and position == 0)

    def _split_at_known_speakers(self, text: str) -> list[str]:
        cuts = [match.start() for match in _INNER_LABEL.finditer(text) if self._knows(match[1])]
        if cuts and (label := self.find(text)):
            cuts = [cut for cut in cuts if cut >= len(text) - len(label.speech)]
        return [text[begin:end] for begin, end in zip([0, *cuts], [*cuts, None], strict=True)]

    def _read_part(self, text: str, start: float | None, *, announced: bool) -> Iterator[Fragment]:
        if label := self.find(text, announced=announced):
            if label.is_heading:
                return
            self.speaker, self._start, text = label.name, label.start, label.speech
            self._surnames.add(parse_name(label.name).key)
            self._cases.add(_case_of(re.split(r",| ?\(| [-–—] |/", label.name)[0] or label.name))
        elif announced:
            self.speaker, self._start = None, None
        elif stamp := _LEADING_STAMP.match(text):
            self._start, text = seconds(stamp[1] or stamp[2]), text[stamp.end() :]
        if text or announced:
            when = self._start if start is None else start
            yield Fragment(speaker=self.speaker, text=text, start=when, new_turn=announced)
