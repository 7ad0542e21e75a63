"""Stage directions and transcribers' notes, which nobody spoke."""

import re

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
_STRANDED_PUNCTUATION = re.compile(r"\s*\x00[\s\x00]*([.,;?!]?)")


def spoken_words(text: str) -> list[str]:
    marked = _DIRECTION.sub("\x00", " ".join(text.split()))
    return _STRANDED_PUNCTUATION.sub(r"\1 ", marked).split()
