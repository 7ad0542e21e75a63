"""Stage directions and transcribers' notes, which nobody spoke."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_CUES = (
    r"applau|laugh|cross ?-?talk|audible|unintelligible|indiscernible|cheer|\bboo(s|ing)?\b|jeer|"
    r"chuckl|silence|commercial|\bbreak\b|\bmusic\b|\bph\b|\bsic\b|phonetic|simultaneous|"
    r"off-? ?mi[ck]|video|\bbell\b|\bpause|cough|\bsigh|gavel|continu(ing|ed)|footnote|clapping|"
    r"overlap|interrupt|groan|gasp|shouts|chant|speaking (in )?\w+|audience|\d:\d\d"
)
# Round brackets also hold spoken asides, so only those with a known cue are dropped.
_DIRECTION = re.compile(
    rf"(?<!\w)\[[^\[\]]{{0,200}}\](?!\()|\((?=[^()]{{0,40}}(?:{_CUES}))[^()]{{0,60}}\)|[♪♫]+",
    re.IGNORECASE,
)
_CUE = re.compile(rf"(?:{_CUES})\w*(?: \w+)?$", re.IGNORECASE)
_STILL_OPEN = re.compile(r"(?:(?<!\w)\[[^\[\]]{0,200}|\([^()]{0,60})$")
_BRACKET = re.compile(r"[\[(♪♫]")
_LONGEST_HELD = 400


def names_a_direction(text: str) -> bool:
    """Whether words such as `Applause` or `Commercial Break` are one, with or without brackets."""
    return bool(_CUE.match(text)) and not text.lower().startswith("audience m")


class Word(NamedTuple):
    """`origin` numbers its fragment. A `stranded` one is the punctuation after a direction."""

    text: str
    start: float | None = None
    end: float | None = None
    origin: int = 0
    stranded: bool = False


class SpeechFilter:
    """Drops directions word by word, holding words back while a bracket is open."""

    def __init__(self) -> None:
        self._held: list[Word] = []
        self._after_direction = False

    @property
    def holding(self) -> bool:
        return bool(self._held)

    def spoken(self, words: Iterable[Word]) -> Iterator[Word]:
        for word in words:
            if not (self._held or self._after_direction or _BRACKET.search(word.text)):
                yield word
                continue
            self._held.append(word)
            text = " ".join(each.text for each in self._held)
            if len(text) > _LONGEST_HELD or not _STILL_OPEN.search(text):
                yield from self._without_directions()

    def release(self) -> Iterator[Word]:
        """Gives up waiting for a bracket to close."""
        yield from self._without_directions()
        self._after_direction = False

    def _without_directions(self) -> Iterator[Word]:
        held, self._held = self._held, []
        # Blanked in place, so that each word that is left keeps its times.
        text = _DIRECTION.sub(
            lambda match: re.sub(r"\S", "\0", match[0]), " ".join(word.text for word in held)
        )
        for word, blanked in zip(held, text.split(), strict=True):
            for piece in re.findall(r"\0+|[^\0]+", blanked):
                if self._after_direction and re.match(r"[,;?!]|\.(?!\.)", piece):
                    yield word._replace(text=piece[0], stranded=True)
                    piece = piece[1:]
                self._after_direction = piece.startswith("\0")
                if piece and not self._after_direction:
                    yield word._replace(text=piece)


def spoken_words(text: str) -> list[str]:
    speech = SpeechFilter()
    words: list[str] = []
    for word in [*speech.spoken(map(Word, text.split())), *speech.release()]:
        if word.stranded and words:
            words[-1] += word.text
        else:
            words.append(word.text)
    return words
