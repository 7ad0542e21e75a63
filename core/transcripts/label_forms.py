"""The forms that a speaker's label can take. Whether one really is a label is for `Habits`."""

import functools
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from debatewatch.core.transcripts.clock import CLOCK, seconds
from debatewatch.core.transcripts.directions import names_a_direction
from debatewatch.core.transcripts.names import (
    OFFICE_HOLDER,
    PARTICLES,
    TITLES,
    is_given_name,
    names_nobody,
    parse_name,
)
from debatewatch.core.transcripts.roles import role_in_label

# `<Speaker1>`, `Roe:`, `Roe 1:20`, `Ms. Roe.`, `Roe - `, `[Roe] `, and a name on its own line.
Form = Literal["voice", "colon", "stamp", "stop", "dash", "bracket", "alone"]
Case = Literal["upper", "title", "lower"]

_TIME = rf"(?P<time>{CLOCK})(?:\s?[-–]\s?{CLOCK})?"
_STAMP = rf"[\[(]?\s?{_TIME}\s?[\])]?"
_LETTER = r"[^\W\d_]"
_SHORT_TITLE = (
    r"(?i:mrs?|ms|mx|dr|sen|gov|rep|sec|gen|adm|amb|prof|rev|hon|fmr|jr|sr|st|[a-z]|u\.s)\."
)
_NUMBERED = r"(?i:(?:speaker|spk|spkr|voice|s)[ _#]?(?:\d{1,3}|\?+)|speaker[ _][a-z])"
_SHAPES: tuple[tuple[Form, str], ...] = (
    ("voice", rf"[\[<(](?P<name>{_NUMBERED})[\]>)]\s?(?:{_STAMP})?:?"),
    ("voice", rf"\[(?P<name>{_LETTER}[^\[\]]{{0,99}})\]\s?(?:{_STAMP}(?::|$)|:)"),
    (
        "stamp",
        rf"(?P<name>{_LETTER}[^:!?\t]{{0,80}}?)(?:\s?[-–—|•·,])?\s"
        rf"(?:{_STAMP}$|[\[(](?P<later>{CLOCK})[\])]\s(?!:))",
    ),
    (
        "colon",
        rf"(?P<name>{_LETTER}[^:：!?\t]{{0,110}}?)\s?(?:{_STAMP})?\s?[:：](?!//|\d\d)\s?"
        rf"(?:[\[(]?(?P<later>{CLOCK})(?:[\])]|$))?",
    ),
    (
        "stop",
        rf"(?P<name>[QA]|(?:{_SHORT_TITLE} |[\w'’-]+ ){{0,7}}?(?!{_SHORT_TITLE})[\w'’-]+"
        r"(?:,? [JS][Rr])?(?: ?[(\[][^()\[\]]{1,60}[)\]])?)(?:\.|(?<=[A-Z]{2});)(?=\s|$)",
    ),
    ("dash", rf"(?P<name>{_LETTER}[^:!?\t]{{0,60}}?)(?: [-–]+ | ?— ?|\t)(?=\S)"),
    ("bracket", rf"[\[<(](?P<name>{_LETTER}[^\[\]<>()]{{0,60}})[\]>)]:?"),
    ("alone", rf"(?P<name>{_LETTER}[^:!?\t]{{0,150}}(?:[\w)\]]|\b[A-Z]\.))$"),
)
_PATTERNS = [(form, re.compile(shape)) for form, shape in _SHAPES]
MARKDOWN_HEADING = re.compile(r"^#+ ")
_EMPHASIS = re.compile(r"^([*_]{1,2})(?=\S)([^*]{1,120}?)\1")
_DIRECTION_FIRST = re.compile(r"(?:[\[(]([A-Za-z ]{3,30})[\])]\s?){1,3}(?=[A-Z][^:]{0,60}:)")
_ROLE = re.compile(r",| ?[(\[“\"]| [-–—] |/|\|")
_CONNECTORS = frozenset("of and the for from to & pro tempore".split())
_INNER_LABEL = re.compile(
    rf"(?<=[.?!…)\]\"”-] )(?:(?:{_SHORT_TITLE}|[A-Z][\w'’-]+) ){{0,3}}[A-Z][\w'’-]+ ?: (?![a-z])"
)
_AFTER_TITLE = re.compile(rf"(?<![\w'’]){_SHORT_TITLE} $")
# A tie-breaker for labels that a text gives no other evidence about.
_FUNCTION_WORDS = frozenset(
    """i we you he she it they this that these those here here's that's it's there what why how and
    but so now well yes yeah no okay ok oh right look listen remember note fact first second third
    fourth finally number one two three four five step point plan my our your his her their is are
    was said say says truth answer example problem reason result bottom line quote again folks
    simple simply think let me ask in on at by for to the message promise warning rule lesson
    translation thank thanks good""".split()
)
_HEADINGS = re.compile(
    r"participants?|candidates|moderators|speakers|panell?ists|attendees|source|date|title|topic|"
    r"location|transcript|sponsors?|url|published|updated|citation|duration|disclaimer|"
    r"(editor'?’?s?'? )note",
    re.IGNORECASE,
)


class Label(NamedTuple):
    """`person` is `name` less any role or party that follows it."""

    form: Form
    name: str
    person: str
    case: Case
    speech: str
    start: float | None = None

    @property
    def key(self) -> str:
        return parse_name(self.name).key

    @property
    def is_heading(self) -> bool:
        return self.form == "colon" and bool(_HEADINGS.fullmatch(self.name))

    @property
    def words(self) -> list[str]:
        return [word for word in self.person.split() if _bare(word) not in TITLES - {"the"}]

    @property
    def has_function_word(self) -> bool:
        """Initials, as in `NO:`, are no words, nor is the surname in `Jane Good`."""
        if self.case == "title" and len(self.words) == 2 and is_given_name(self.words[0]):
            return False
        initials = self.form == "colon" and self.case == "upper" and len(self.person) <= 2
        words = [_bare(word) for word in self.words if len(word) > 1 or self.person == "I"]
        if self.case == "upper" or len(self.words) < len(self.person.split()):
            words = [word for word in words if word not in ("the", "for")]
        return self.person == "I" or (not initials and not _FUNCTION_WORDS.isdisjoint(words))

    @property
    def looks_named(self) -> bool:
        """Whether the label alone shows that it is a person's."""
        return _looks_named(self.name, self.person) and not self.has_function_word

    @property
    def addresses_someone(self) -> bool:
        """As `Mr. Roe, my question is:` does."""
        role = self.name.removeprefix(self.person)
        if not re.match(",| [-–—] ", role) or (self.case == "upper" and not self.speech.isupper()):
            return False
        words = {_bare(word) for word in role.split()}
        if words & (_FUNCTION_WORDS - _CONNECTORS - {"at", "in", "on"}):
            return True
        described = role_in_label(role) == "moderator" or words & TITLES
        return role.islower() and not described and not parse_name(self.person).given


def _bare(word: str) -> str:
    return word.lower().strip(".,").replace("’", "'")


@functools.lru_cache(1024)
def _looks_named(name: str, person: str) -> bool:
    words = person.split()
    titled = not TITLES.isdisjoint({_bare(word) for word in words} - {"the"})
    spelt_as_one = re.search(r"[a-z][A-Z]|\b[OD]['’][A-Z]|\b[A-Z]\.|^[A-Z]{2} [A-Z][a-z]|\)$", name)
    return bool(
        (person[0].isupper() and (titled or role_in_label(name)))
        or spelt_as_one
        or names_nobody(name)
        or re.fullmatch(_NUMBERED, person)
        or (len(words) > 1 and is_given_name(words[0]))
    )


def _case_of(person: str) -> Case | None:
    """`None` if the words are not set out as any name is."""
    if person[0].isupper():
        person = re.sub(
            r" (?:(?:of|from)(?: the)?(?: [A-Z][\w'’-]*){1,4}|pro tempore)$", "", person
        )
    words = [word for word in person.split() if _bare(word) not in TITLES] or person.split()
    if len(words) > 5 or not re.fullmatch(r"[\w .'’#&@-]+", person) or re.search(r"\d{4}", person):
        return None
    if any(w[-1] == "." and not re.fullmatch(rf"({_SHORT_TITLE})+", w) for w in words):
        return None
    if any(word.islower() and word not in PARTICLES | _CONNECTORS for word in words):
        return "lower" if len(words) <= 2 else None
    lettered = [word for word in words if re.search(_LETTER, word)] or [person]
    surname = re.sub(r"^[A-Z]?[a-z]{1,3}(?=[A-Z]{2})", "", lettered[-1])
    initial = len(surname.replace(".", "")) <= 2 and not person.isupper()
    return (
        "upper" if surname.isupper() and not initial else "lower" if person.islower() else "title"
    )


def _is_role(text: str) -> bool:
    """Whether what follows a name could describe the person, and is not the start of speech."""
    if text.count("(") != text.count(")") or text.count("[") != text.count("]"):
        return False
    words = re.sub(r"\([^()]*\)", "", text).split()
    stops = [word for word in words[:-1] if word.endswith(".") and len(word) > 5]
    lower = [word for word in words if word.islower() and word not in _CONNECTORS]
    return len(lower) <= 4 and all(re.fullmatch(rf"({_SHORT_TITLE})+", word) for word in stops)


def _label(form: Form, match: re.Match[str]) -> Label | None:
    name, times = match["name"].strip(), match.groupdict()
    person = _ROLE.split(name)[0].strip()
    role = name[len(person) :]
    if holder := OFFICE_HOLDER.fullmatch(name):
        person, role = holder[1], ""
    case = "title" if form == "voice" else _case_of(person)
    if case is None or (form != "voice" and not _is_role(role)):
        return None
    if form not in ("voice", "colon") and (case == "lower" or names_a_direction(name)):
        unnamed = name[0].isupper() and (names_nobody(name) or name.lower() == "audience member")
        if not unnamed:
            return None
        case = "title"
    if form == "stamp" and re.search(r"\d{4}", role):
        return None
    if form in ("alone", "dash") and re.search(r", [a-z]", name):
        return None
    start = seconds(times.get("time") or times.get("later") or "")
    label = Label(form, name, person, case, match.string[match.end() :].strip(), start)
    return None if form != "voice" and label.addresses_someone else label


@functools.lru_cache(1 << 14)
def opening_labels(text: str) -> tuple[Label, ...]:
    """What could be a label at the start of a line. `Roe - Look: no` has two readings."""
    text = _EMPHASIS.sub(r"\2", MARKDOWN_HEADING.sub("", text))
    if (direction := _DIRECTION_FIRST.match(text)) and names_a_direction(direction[1]):
        return opening_labels(text[direction.end() :])
    matches = ((form, pattern.match(text)) for form, pattern in _PATTERNS)
    labels = tuple(filter(None, (_label(form, match) for form, match in matches if match)))
    return labels[:1] if labels and labels[0].form in ("voice", "stamp") else labels


def inner_labels(text: str) -> Iterator[tuple[int, Label]]:
    """What could be labels after the end of a sentence, and where each starts."""
    for match in _INNER_LABEL.finditer(text) if ": " in text else ():
        at = match.start()
        if not _AFTER_TITLE.search(text[max(0, at - 8) : at]):
            labels = opening_labels(text[at : match.end() + 40])
            yield from ((at, label) for label in labels if label.form == "colon")
