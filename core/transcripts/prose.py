"""`SPEAKER: text` transcripts, with the titles, page numbers and footers that surround them."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.findings import Findings, excerpt
from debatewatch.core.transcripts.habits import LONGEST_PREAMBLE, SENTENCE_END, Habits
from debatewatch.core.transcripts.label_forms import MARKDOWN_HEADING
from debatewatch.core.transcripts.labels import LabelReader, Line, observed

# A live feed cannot hold its first words back for as long as a file's preamble may be.
_LONGEST_LIVE_PREAMBLE = 60
_FURNITURE = re.compile(
    r"https?://\S+$|(copyright )?©|copyright \d{4}|.{0,80}all rights reserved\W*$|"
    r"(advertisement|end( of (transcript|debate))?|(page|part) \d+( of \d+)?)$|[-=_* ]{3,}$|"
    r"(this )?(transcri(bed|pt|ption)|captions?|captioning|subtitles?)( was| is)?"
    r"( \w+ed)? (by|with|using) (\S+ ?){1,5}$|.{1,60} (started|stopped) transcription$|"
    r"(?-i:BY M[RS]S?\. [A-Z'-]+:$)|.{1,60} rose ?—$",
    re.IGNORECASE,
)
_LOG_LINE = re.compile(
    r"[\[\d:.,TZ +\]-]{0,40}(DEBUG|INFO|WARN(ING)?|ERROR|TRACE)\b[\]: ]|"
    r"(whisper|ggml|output|system)_\w+: |main: "
)
_OWN_WORDS = re.compile(r"\b(I|(?i:good (morning|afternoon|evening)|thank you|my))\b(?!:).*[.?!]")
_CONVERSATION = re.compile(r"\b(?i:i|we|you|our|your)\b")
_SMALL_WORDS = frozenset("a an and at by for from in of on the to v vs with".split())


def numbered(lines: Iterable[str], start: int = 1) -> Iterator[Line]:
    """The lines that hold something, with single spaces. A tab may part a label from its speech."""
    for number, line in enumerate(lines, start):
        cells = (" ".join(cell.split()) for cell in line.split("\t"))
        if text := "\t".join(filter(None, cells)):
            yield Line(number, text)


def _without_line_numbers(lines: Sequence[Line], findings: Findings) -> Sequence[Line]:
    """Court reporters number every line, from 1 on each page."""
    matches = [re.match(r"(\d{1,5})[.|]?(?:\s|$)", line.text) for line in lines]
    numbers = [int(match[1]) for match in matches if match]
    in_order = sum(after - before in (1, 2) for before, after in itertools.pairwise(numbers))
    if len(numbers) < max(2, 0.7 * len(lines)) or in_order < 0.7 * (len(numbers) - 1):
        return lines
    findings.left_out_words += len(numbers)
    texts = (line.text[m.end() if m else 0 :] for line, m in zip(lines, matches, strict=True))
    return [Line(line.number, text) for line, text in zip(lines, texts, strict=True) if text]


def _is_title(text: str) -> bool:
    words = [word.strip("\"“”'‘’(),.") for word in text.split()]
    capitalised = all(not word[:1].islower() or word in _SMALL_WORDS for word in words)
    ended = SENTENCE_END.search(text) or text.endswith((",", "-", "—", "–", ")", "]"))
    return 0 < len(words) <= 14 and capitalised and not words[0].islower() and not ended


def _listed_moderators(lines: Sequence[Line]) -> list[str]:
    """The names under a heading such as `MODERATOR: Jane Roe (CNN)`, if the lines open with one."""
    if not (match := re.fullmatch(r"moderators?\s*:(.*)", lines[0].text, re.IGNORECASE)):
        return []
    following = itertools.takewhile(lambda line: ":" not in line.text, lines[1:])
    listed = [
        re.sub(r"\([^()]*\)", "", text).strip() for text in (match[1], *(f.text for f in following))
    ]
    listed = list(itertools.takewhile(_is_title, filter(None, listed)))
    names = [name.strip() for name in re.split(r"[;,]|\band\b", ";".join(listed)) if name.strip()]
    return names if names and " " in names[0] and not names[0].isupper() else []


class Prose:
    """`head` is a whole file, or the opening of a live feed."""

    def __init__(self, head: Sequence[Line], told: Iterable[str], findings: Findings) -> None:
        self._findings, self._habits = findings, Habits(told)
        self._reader = LabelReader(self._habits, findings)
        self._head = list(observed(_without_line_numbers(head, findings), self._habits))
        self.moderators: list[str] = []
        self._first_speech = self._find_first_speech()

    @property
    def has_begun(self) -> bool:
        """Whether a live feed is past any title, so that its head need grow no more."""
        texts = [line.text for line in self._head if not self._is_furniture(line)]
        return (
            self._first_speech is not None
            or any(_CONVERSATION.search(text) and not _is_title(text) for text in texts)
            or sum(len(text.split()) for text in texts) > _LONGEST_LIVE_PREAMBLE
        )

    def _is_furniture(self, line: Line) -> bool:
        if MARKDOWN_HEADING.match(line.text):
            label = self._reader.label(line.text)
            return label is None or bool(label.speech)
        return bool(_FURNITURE.match(line.text) or _LOG_LINE.match(line.text))

    def _find_first_speech(self) -> int | None:
        words = 0
        for index, line in enumerate(self._head):
            if self._is_furniture(line):
                continue
            text = line.text
            label, stamp = self._reader.label(text), self._habits.stamp(text)
            if label and (listed := _listed_moderators(self._head[index : index + 8])):
                self.moderators += listed
            elif label:
                # `Event: Town Debate` is a field of the heading, and no speaker.
                field = label.form == "colon" and label.case != "upper" and not label.looks_named
                if not label.is_heading and not (field and self._is_field(label.speech, label.key)):
                    return index
            elif text.startswith(">>") or (stamp and (stamp.rest or self._habits.timed)):
                return index
            elif _OWN_WORDS.search(text):
                return None
            words += len(text.split()) if len(text.split()) > 8 else 0
            if words > LONGEST_PREAMBLE:
                break
        return None

    def _is_field(self, value: str, key: str) -> bool:
        if not value or SENTENCE_END.search(value) or self._habits.sightings(key) > 1:
            return False
        return (_is_title(value) and not value.isalpha()) or self._habits.has_regulars

    def _preamble(self) -> Sequence[Line]:
        if self._first_speech is not None:
            return self._head[: self._first_speech]

        def is_heading(line: Line) -> bool:
            label = self._reader.label(line.text)
            titled = _is_title(line.text) and self._habits.punctuated and not line.text.isupper()
            return titled or self._is_furniture(line) or bool(label and label.is_heading)

        return list(itertools.takewhile(is_heading, self._head[:-1]))

    def fragments(self, later: Iterable[Line] = ()) -> Iterator[Fragment]:
        if preamble := self._preamble():
            text = " ".join(line.text for line in preamble)
            self._findings.leave_out(text)
            count = len(text.split())
            message = f"{count} word(s) are left out as a title or preamble: {excerpt(text)}."
            self._findings.doubt(preamble[0].number, message)
        lines = itertools.chain(self._head[len(preamble) :], observed(later, self._habits))
        for line in self._speech(lines):
            yield from self._reader.read(line)

    def _speech(self, lines: Iterable[Line]) -> Iterator[Line]:
        """A line in title case between a finished sentence and a label is a subheading."""
        held: list[Line] = []
        shouted = False
        for line in lines:
            if self._is_furniture(line):
                self._findings.leave_out(line.text)
                continue
            if held and (stamp := self._habits.stamp(line.text)) and not stamp.rest:
                yield line
                continue
            if held and self._reader.label(line.text):
                for each in held:
                    self._findings.leave_out(each.text)
                    self._findings.doubt(
                        each.number, f"{excerpt(each.text)} is left out as a heading."
                    )
                held = []
            if len(held) < 3 and not shouted and self._may_be_subheading(line):
                held.append(line)
                continue
            yield from (*held, line)
            held, shouted = [], line.text.isupper() and bool(SENTENCE_END.search(line.text))
        yield from held

    def _may_be_subheading(self, line: Line) -> bool:
        return (
            self._reader.between_sentences
            and line.text[0].isalpha()
            and _is_title(line.text)
            and not self._reader.label(line.text)
        )
