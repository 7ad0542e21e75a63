"""One name for one person, however a transcript spells the label."""

import difflib
import functools
import re
from dataclasses import dataclass

from nicknames import NickNamer
from pydantic import Field

from debatewatch.core.records import Record

TITLES = frozenset(
    """mr mrs ms miss mx dr prof professor sir dame lord lady rev reverend sen senator gov governor
    rep representative congressman congresswoman president vice former fmr secretary sec mayor
    ambassador amb admiral general gen judge prime minister chancellor hon the moderator anchor
    host leader candidate vp""".split()
)
_SUFFIXES = frozenset({"jr", "sr", "ii", "iii", "iv", "mp"})
_MODERATOR = re.compile(r"\b(co-?)?(moderator|anchor|host|presenter)\b", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]$")
_UNKNOWN = re.compile(r"(unknown|unidentified)( \w+)?|n/a|none|null|nan|\W*", re.IGNORECASE)
# Labels such as SPEAKER_03 or AUDIENCE MEMBER have no surname to shorten them to.
_IMPERSONAL = re.compile(r"\d|\b(speaker|audience|question|voter|candidate|panelist)\b", re.I)
_MISSCANNED = re.compile(r"(?<=[A-Z])[01](?=[A-Z])")
_NAME_WORDS = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")


class Cast(Record):
    """What the user or the page says about the speakers."""

    renames: dict[str, str] = Field(default_factory=dict)
    moderators: tuple[str, ...] = ()


@dataclass(frozen=True)
class Speaker:
    name: str | None
    moderator: bool = False


@functools.lru_cache(1024)
def split_name(label: str) -> tuple[str, str]:
    """The given name (perhaps empty) and the surname in a label, in capitals."""
    label = label.replace("’", "'").strip()
    label = _MISSCANNED.sub(lambda digit: "OI"[int(digit[0])], label)
    label = _ASIDE.sub(" ", label).strip() or label.strip("[]() ")
    if _IMPERSONAL.search(label.split(",")[0].replace("_", " ")) or re.search(r"[<>=$@{]", label):
        return "", " ".join(label.upper().split())
    parts = [_NAME_WORDS.findall(part) for part in re.split(r",| [-–—] |/", label)]
    for words in parts:
        names = [word.upper() for word in words if word.lower() not in TITLES | _SUFFIXES]
        if names and (words is parts[0] or not _MODERATOR.search(label)):
            return (names[0] if len(names) > 1 else ""), names[-1]
    return "", " ".join(word.upper() for word in parts[0]) or label.upper()


@functools.cache
def _nicknamer() -> NickNamer:
    return NickNamer()


def _same_given_name(one: str, other: str) -> bool:
    if one.startswith(other) or other.startswith(one):
        return True
    if difflib.SequenceMatcher(None, one, other).ratio() >= 0.8:
        return True
    return other.lower() in _nicknamer().nicknames_of(one) | _nicknamer().canonicals_of(one)


class Roster:
    """Names speakers by surname, using only the labels seen so far."""

    def __init__(self, cast: Cast | None = None) -> None:
        cast = cast or Cast()
        self._people: dict[str, list[tuple[str, str]]] = {}
        self._renames = {
            " ".join(split_name(old)).strip(): new for old, new in cast.renames.items()
        }
        self._moderators = {split_name(name)[1] for name in cast.moderators}

    def identify(self, label: str | None) -> Speaker:
        if label is None or _UNKNOWN.fullmatch(label.replace("_", " ").strip("[]() ")):
            return Speaker(None)
        given, surname = split_name(label)
        name = self._name(given, surname)
        if _MODERATOR.search(label):
            self._moderators.add(name)
        if renamed := self._renames.get(f"{given} {surname}"):
            self._renames[name] = renamed
        shown = self._renames.get(name, name)
        return Speaker(shown, not self._moderators.isdisjoint({name, split_name(shown)[1]}))

    def _name(self, given: str, surname: str) -> str:
        """The surname; a second person who bears it keeps the given name too."""
        namesakes = self._people.setdefault(surname, [])
        for index, (known, name) in enumerate(namesakes):
            if _same_given_name(given, known):
                namesakes[index] = (known or given, name)
                return name
        name = f"{given} {surname}" if namesakes else surname
        namesakes.append((given, name))
        return name
