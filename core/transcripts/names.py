"""The parts of a speaker's label, and whether two labels can be one person's."""

import difflib
import functools
import re
import unicodedata
from typing import NamedTuple

from nicknames import NickNamer

OFFICES = frozenset(
    """sen senator gov governor rep representative congressman congresswoman president vp secretary
    sec mayor minister councillor councilor cllr councilman councilwoman councilmember alderman
    assemblyman assemblywoman premier""".split()
)
TITLES = OFFICES | frozenset(
    """mr mrs ms miss mx madam dr prof professor sir dame lord lady baroness rev reverend vice
    former fmr deputy ambassador amb admiral adm general gen judge justice prime chancellor hon the
    moderator anchor host leader candidate speaker chair chairman chairwoman""".split()
)
PARTICLES = frozenset("de del della der den da di du dos la le von ter van bin ibn al el".split())
_ALSO_GIVEN_NAMES = frozenset("van bin al el del della".split())
_SUFFIXES = frozenset("jr sr ii iii iv mp msp md phd moderator anchor host".split())
_GENDERS = {"mr": "Mr.", "sir": "Mr.", "mrs": "Ms.", "ms": "Ms.", "miss": "Ms."}
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]$")
# Parliaments put the office first: `The Minister of State (Jane Roe)`.
OFFICE_HOLDER = re.compile(r"The [^()]+ \(((?:[A-Z][\w.'-]+ ){1,3}[A-Z][\w'-]+)\)")
_UNKNOWN = re.compile(
    r"(unknown|unidentified)( \w+){0,2}|speaker ?(\?+|unknown)|n/a|none|null|nan|\W*", re.I
)
# Labels such as SPEAKER_03 or AUDIENCE MEMBER have no surname to shorten them to.
_IMPERSONAL = re.compile(
    r"\d|[<>=$@{]|\b(audience|question(er)?|voter|panell?ist|officer)\b"
    r"|\b(speaker|candidate|moderator|guest|voice) ([a-z]|one|two|three|four|five|six)$",
    re.IGNORECASE,
)
_MISSCANNED = re.compile(r"(?<=[A-Z])[01](?=[A-Z])")
_WORD = re.compile(r"(?:[^\W\d_]\.)+(?![^\W\d_]\b)|[^\W\d_]+(?:['-][^\W\d_]+)*")
_INITIALS = re.compile(r"(?:[^\W\d_]\.)+|[^\W\d_]")
_SHORTEST_CUT_SURNAME = 8


class Name(NamedTuple):
    """Spelt for display. A label that names no person is kept whole, as the surname."""

    given: str
    surname: str
    honorific: str = ""

    @property
    def key(self) -> str:
        """What every spelling of one surname shares."""
        words = re.sub("[\\u0300-\\u036f]", "", unicodedata.normalize("NFD", self.surname)).split()
        return (
            words[-1] if words[1:] and words[0].lower() in PARTICLES else " ".join(words)
        ).upper()

    @property
    def full(self) -> str:
        return f"{self.given} {self.surname}".strip()

    @property
    def lacks_surname(self) -> bool:
        """As `Savannah G.` does."""
        return bool(self.given and _INITIALS.fullmatch(self.surname))

    @property
    def initials(self) -> tuple[str, ...]:
        """Of every name, and of the first and the last. `JD Roe` has three."""
        words = self.full.replace(".", " ").split() if self.given else []
        every = "".join(word if word.isupper() else word[0] for word in words).upper()
        return (every, every[0] + every[-1]) if every else ()

    def agrees_with(self, other: "Name") -> bool:
        """Whether nothing but the surname could tell the two apart."""
        if self.honorific and other.honorific and self.honorific != other.honorific:
            return False
        if not self.given or not other.given:
            return True
        mine, theirs = (re.findall(r"[\w'-]+", each.full.upper()) for each in (self, other))
        # The second test is for surnames of two words, of which one label has only those.
        return _same_given_name(mine[0], theirs[0]) or any(
            one[-len(two) :] == two for one, two in ((mine, theirs), (theirs, mine))
        )

    def abbreviates(self, other: "Name") -> bool:
        """As `JR`, `Jane R.` and a surname cut short by a narrow column do."""
        if not other.given or other.lacks_surname:
            return False
        if not self.given:
            return self.key.replace(".", "") in other.initials
        stem = self.key[0] if self.lacks_surname else self.key
        telling = self.lacks_surname or len(stem) >= _SHORTEST_CUT_SURNAME
        return telling and other.key.startswith(stem) and self.agrees_with(other)

    def completed_by(self, other: "Name") -> "Name":
        """The first spelling stands, unless the other adds to it."""
        surname = max(self.surname, other.surname, key=lambda each: len(each.encode()))
        longer = other.given.startswith(self.given.rstrip(".")) and other.full != surname
        return Name(
            other.given if longer else self.given, surname, self.honorific or other.honorific
        )


@functools.cache
def _nicknamer() -> NickNamer:
    return NickNamer()


def is_given_name(word: str) -> bool:
    return bool(_nicknamer().nicknames_of(word) or _nicknamer().canonicals_of(word))


def _same_given_name(one: str, other: str) -> bool:
    if one.startswith(other) or other.startswith(one):
        return True
    if difflib.SequenceMatcher(None, one, other).ratio() >= 0.85:
        return True
    return other.lower() in _nicknamer().nicknames_of(one) | _nicknamer().canonicals_of(one)


def _spelt(word: str) -> str:
    """Capitals say nothing about a name's own case, except in initials."""
    initials = word.isupper() and not re.search(r"[AEIOUY]", word)
    if initials or word in PARTICLES or not (word[2:].isupper() or word.islower() or len(word) < 3):
        return word
    return re.sub(r"^Mc(.)", lambda match: f"Mc{match[1].upper()}", word.title())


def _without_titles(words: list[str]) -> list[str]:
    while words and words[-1].lower() in _SUFFIXES:
        words = words[:-1]
    titled = [index for index, word in enumerate(words[:-1]) if word.lower() in TITLES]
    rest = words[titled[-1] + 1 :] if titled else words
    return [] if len(rest) == 1 and rest[0].lower() in TITLES else rest


def _person(words: list[str], honorific: str) -> Name:
    cut = len(words) - 1
    while cut and (word := words[cut - 1]).lower() in PARTICLES:
        if cut == 1 and word.lower() in _ALSO_GIVEN_NAMES and not word.islower():
            break
        cut -= 1
    spelt = [_spelt(word) for word in words]
    return Name(" ".join(spelt[:cut]), " ".join(spelt[cut:]), honorific)


def names_nobody(label: str) -> bool:
    return bool(_UNKNOWN.fullmatch(label.replace("_", " ").strip("[]() ")))


@functools.lru_cache(1024)
def parse_name(label: str) -> Name:
    label = _MISSCANNED.sub(lambda digit: "OI"[int(digit[0])], label.replace("’", "'").strip())
    if holder := OFFICE_HOLDER.fullmatch(label):
        label = holder[1]
    label = " ".join((_ASIDE.sub(" ", label).strip() or label.strip("[]() ")).split())
    first, *others = re.split(r",| [-–—] |/|\|", label)
    if _IMPERSONAL.search(first.replace("_", " ")):
        return Name("", label)
    # `Ms. Roe of Ohio`, and `Moderator, Jane Roe`.
    unplaced = re.split(r"(?i) (?:of|from|pro) ", first)[0]
    for part in (unplaced, *others[:1]):
        words = _WORD.findall(part)
        if named := _without_titles(words):
            return _person(named, _GENDERS.get(words[0].lower(), ""))
        if others and not re.fullmatch(r" ?[A-Z][a-z]+ [A-Z][a-z]+", others[0]):
            break
    return Name(
        "", " ".join(map(_spelt, _WORD.findall(first.removesuffix(" pro tempore")))) or label
    )
