"""`SPEAKER: text` transcripts, typed, pasted from a page or saved as one."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from bs4 import Tag

from debatewatch.core.html_text import lines_of, parse_page
from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.labels import LabelReader

# More prose than this before the first label is speech by someone unnamed, not a preamble.
_LONGEST_PREAMBLE = 250
_FURNITURE = re.compile(
    r"\s*(#+ |https?://\S+\s*$|(copyright )?©|copyright \d{4}|.{0,80}all rights reserved\W*$|"
    r"(advertisement|end( of (transcript|debate))?|(page|part) \d+( of \d+)?)\s*$|[-=_*]{3,}\s*$)",
    re.IGNORECASE,
)


def _names_a_speaker(line: str) -> bool:
    label = LabelReader().find(line.lstrip("> "))
    return label is not None and not label.is_heading


def _preamble_length(head: Sequence[str]) -> int:
    words = 0
    for number, line in enumerate(head):
        if _names_a_speaker(line) and not _lists_moderators(head, number):
            return number
        words += len(line.split()) if len(line.split()) > 8 else 0
        if words > _LONGEST_PREAMBLE or line.lstrip().startswith(">>"):
            break
    return 0


def _lists_moderators(lines: Sequence[str], number: int) -> bool:
    """Tells the heading `MODERATOR: Jane Roe (CNN)` from a moderator who speaks."""
    match = re.fullmatch(r"\s*moderators?\s*:(.*)", lines[number], re.IGNORECASE | re.DOTALL)
    if not match:
        return False
    listed = match[1].strip() or "".join(lines[number + 1 : number + 2]).strip()
    words = [word for word in re.findall(r"[^\W\d]+", listed) if word != "and"]
    capitalised = bool(words) and all(word[0].isupper() for word in words)
    return capitalised and not listed.isupper() and not listed.endswith((".", "?", "!"))


def listed_moderators(head: Sequence[str]) -> list[str]:
    """The names under a `MODERATORS:` heading."""
    preamble = head[: _preamble_length(head)]
    for number in range(len(preamble)):
        if _lists_moderators(preamble, number):
            following = itertools.takewhile(lambda line: ":" not in line, preamble[number + 1 :])
            listed = ";".join([preamble[number].partition(":")[2], *following])
            names = re.split(r"[;,]|\band\b", re.sub(r"\([^()]*\)", "", listed))
            return [name for name in names if name.strip()]
    return []


def read_prose(lines: Iterable[str], head: Sequence[str]) -> Iterator[Fragment]:
    """`head` is as many of the first lines as can be had without waiting."""
    reader = LabelReader()
    for line in itertools.islice(lines, _preamble_length(head), None):
        if not _FURNITURE.match(line):
            yield from reader.read(line)


def page_lines(html: str) -> list[str]:
    """The lines of the smallest part of a page that holds nearly all of its speaker labels."""

    def labels_in(element: Tag) -> int:
        return sum(map(_names_a_speaker, lines_of(element)))

    best: Tag = parse_page(html)
    total = labels_in(best)
    while total > 1:
        largest = max(best.find_all(recursive=False), key=lambda tag: len(tag.text), default=None)
        # A stray label in a site's menus must not widen the choice; a short debate loses none.
        if largest is None or labels_in(largest) < total - total // 50:
            break
        if _speech_outside(best, largest):
            break
        best = largest
    return lines_of(best)


def _speech_outside(parent: Tag, child: Tag) -> bool:
    """Whether `child` is one of several like parts of the transcript."""
    twins = [
        tag
        for tag in parent.find_all(child.name, recursive=False)
        if tag is not child and tag.get("class") == child.get("class")
    ]
    return any(_names_a_speaker(line) for tag in twins for line in lines_of(tag) if len(line) > 60)
