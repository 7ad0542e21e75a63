"""Times from the start of a recording."""

import datetime
import re
import unicodedata
from typing import NamedTuple

CLOCK = (
    r"(?:\d{1,3}:\d\d(?::\d\d(?:[:;]\d\d)?)?(?:[.,]\d{1,9})?(?: ?[AP]M\b)?|\d\d(?:;\d\d){3}"
    r"|(?:\d+ hours? )?\d+ minutes? \d+ seconds?)"
)
_UNITS = {"h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001}
_AMOUNT = r"(\d{1,10}(?:[.,]\d+)?) ?(ms|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
SPELT_TIME = re.compile(rf"(?:{_AMOUNT},? ?(?:and )?){{1,3}}", re.IGNORECASE)
_NUMERALS = re.compile(
    r"(?P<clock>\d{1,3}(?::\d\d?){1,2})(?:[:;](?P<frames>\d\d)|(?P<fraction>[.,]\d+))?"
    r" ?(?P<half>[AP]M)?|(?P<number>\d{1,19}(?:[.,]\d+)?(?:E[-+]?\d\d?)?)",
    re.IGNORECASE,
)
# A timecode does not give its frame rate, and the common ones differ by a fifth of a second.
_FRAMES_PER_SECOND = 30

_POINT = rf"{CLOCK}|\d+\.\d+s?"
_UNTIL = r"\s?(?:-+>|[-–])\s?"
_BRACKETED = re.compile(rf"[\[(]\s?(?:({_POINT}){_UNTIL}({_POINT})|({CLOCK}))\s?[\])]")
_BARE = re.compile(rf"({CLOCK}){_UNTIL}({CLOCK})|({CLOCK})")
# YouTube and Teams also spell each time out for screen readers, and a copy runs the two together.
_SPELT = r"(?:\d+ (?:hour|minute|second)s?(?:,? (?=\d+ (?:minute|second)))?){1,3}"
_READ_ALOUD = re.compile(rf"(\d\d?(?::\d\d){{1,2}}){_SPELT}|{_SPELT}(\d\d?(?::\d\d){{1,2}})$")


def seconds(text: str) -> float | None:
    """Reads `01:02:03,5`, `2:03 PM`, `123.5`, `1M 5S` or an ISO moment. Else it is no time."""
    text = unicodedata.normalize("NFKC", text).strip("[]() ")
    text = text.replace(";", ":", 2) if text.count(";") == 3 else text
    if numerals := _NUMERALS.fullmatch(text):
        if numerals["number"]:
            return round(float(text.replace(",", ".")), 3)
        parts = [int(part) for part in numerals["clock"].split(":")]
        if half := numerals["half"]:
            parts = [parts[0] % 12 + 12 * (half.upper() == "PM"), *parts[1:], 0][:3]
        whole = sum(part * 60.0**power for power, part in enumerate(reversed(parts)))
        frames = int(numerals["frames"] or 0) / _FRAMES_PER_SECOND
        return round(whole + frames + float((numerals["fraction"] or "0").replace(",", ".")), 3)
    if SPELT_TIME.fullmatch(text):
        amounts = re.findall(_AMOUNT, text.lower().replace(",", ".").replace(". ", " "))
        return round(sum(float(n) * _UNITS.get(unit, _UNITS[unit[0]]) for n, unit in amounts), 3)
    try:
        moment = datetime.datetime.fromisoformat(text)
    except ValueError:
        return None
    return max(0.0, moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp())


class Stamp(NamedTuple):
    """The time that opens a line. An `unsure` one may be speech, as in `10:30 is too late`."""

    start: float | None
    end: float | None
    rest: str
    unsure: bool = False


def leading_stamp(line: str) -> Stamp | None:
    if not line or not (line[0].isdigit() or line[0] in "[("):
        return None
    if aloud := _READ_ALOUD.match(line):
        return Stamp(seconds(aloud[1] or aloud[2]), None, line[aloud.end() :].strip())
    if SPELT_TIME.fullmatch(line):
        return Stamp(seconds(line), None, "", unsure=not _BARE.fullmatch(line))
    bracketed = _BRACKETED.match(line)
    if not (match := bracketed or _BARE.match(line)):
        return None
    after = line[match.end() :]
    if not bracketed and after[:1].strip():
        return None
    rest = re.sub(r"^\s*(?:[|–:-](?:\s+|$))?", "", after)
    unsure = not bracketed and after[:1] == " " and rest[:1].islower()
    return Stamp(seconds(match[1] or match[3]), seconds(match[2] or ""), rest, unsure)
