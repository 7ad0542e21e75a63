"""Turns lines of text into speech by the speakers whom their labels name."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.findings import Findings, excerpt
from debatewatch.core.transcripts.habits import SENTENCE_END, Habits, Place, Verdict, turns_in
from debatewatch.core.transcripts.label_forms import Label, inner_labels


class Line(NamedTuple):
    """`voice` is the speaker, where the format itself gives one. An empty one is unknown."""

    number: int
    text: str
    start: float | None = None
    end: float | None = None
    voice: str | None = None


class LabelReader:
    """Carries the speaker and the time from one line to the next."""

    def __init__(self, habits: Habits, findings: Findings) -> None:
        self._habits, self._findings = habits, findings
        self._speaker: str | None = None
        self._times: tuple[float | None, float | None] = None, None
        self._times_unused = self._spoken = self._labelled = False
        self._continues = self._awaits_speech = False

    @property
    def between_sentences(self) -> bool:
        return self._spoken and not (self._continues or self._awaits_speech)

    def _judge(self, label: Label, *, announced: bool) -> Verdict:
        opens = not (self._labelled or self._spoken)
        return self._habits.judge(label, Place(announced, opens, self._labelled, self._continues))

    def label(self, text: str) -> Label | None:
        """The label that would open this line, if it came next."""
        stamp = self._habits.stamp(text)
        for turn, announced in turns_in(stamp.rest if stamp else text):
            if turn:
                for label in self._habits.candidates(turn):
                    if label.is_heading or self._judge(label, announced=announced).is_label:
                        return label
                break
        return None

    def read(self, line: Line) -> Iterator[Fragment]:
        text = line.text
        if line.voice is not None:
            self._speaker, text = line.voice or None, text.lstrip("> ")
            self._findings.label_lines.setdefault(line.voice, line.number)
        elif line.start is None and (stamp := self._habits.stamp(text)):
            self._times, self._times_unused, text = (stamp.start, stamp.end), True, stamp.rest
        for turn, announced in turns_in(text):
            if line.voice and not announced:
                yield from self._speech(line, turn, new_turn=False)
            elif turn or announced:
                yield from self._turn(line, turn, announced=announced)

    def _turn(self, line: Line, text: str, *, announced: bool) -> Iterator[Fragment]:
        labels = self._habits.candidates(text)
        if labels and labels[0].is_heading and self._continues and labels[0].case != "upper":
            labels = []
        elif labels and labels[0].is_heading:
            self._findings.leave_out(text)
            if SENTENCE_END.search(text):
                self._findings.doubt(line.number, f"{excerpt(text)} is left out as a heading.")
            return
        verdicts = ((each, self._judge(each, announced=announced)) for each in labels)
        if label := next(
            (each for each, says in verdicts if self._accepts(line, each, says)), None
        ):
            self._begin(line, label)
            text = label.speech
        elif announced:
            self._speaker = None
            self._times = self._times if self._times_unused else (None, None)
        done = 0
        for at, inner in inner_labels(text):
            if at >= done and self._accepts(line, inner, self._habits.judge_inner(inner)):
                yield from self._speech(line, text[done:at].strip(), new_turn=announced)
                self._begin(line, inner)
                done, announced = text.index(":", at) + 1, False
        yield from self._speech(line, text[done:].strip(), new_turn=announced)

    def _accepts(self, line: Line, label: Label, verdict: Verdict) -> bool:
        if not verdict.sure:
            reading = "a speaker, not as speech" if verdict.is_label else "speech, not as a speaker"
            self._findings.doubt(line.number, f"{excerpt(label.name)} is read as {reading}.")
        return verdict.is_label

    def _begin(self, line: Line, label: Label) -> None:
        self._speaker, self._continues, self._awaits_speech = label.name, False, True
        self._labelled = True
        self._findings.label_lines.setdefault(label.name, line.number)
        if label.start is not None or not self._times_unused:
            self._times = label.start, None

    def _speech(self, line: Line, text: str, *, new_turn: bool) -> Iterator[Fragment]:
        if text:
            self._findings.check_characters(line.number, text)
            self._times_unused, self._spoken, self._awaits_speech = False, True, False
            self._continues = not SENTENCE_END.search(text)
        if text or new_turn:
            start, end = self._times if line.start is None else (line.start, line.end)
            yield Fragment(
                speaker=self._speaker, text=text, start=start, end=end, new_turn=new_turn
            )


def observed(lines: Iterable[Line], habits: Habits) -> Iterator[Line]:
    """Put in a list, the lines are judged by all of them. Otherwise each is judged by its past."""
    for line in lines:
        if not line.voice:
            habits.observe(line.text)
        yield line


def read_broken_lines(
    lines: Iterable[Line], told: Iterable[str], findings: Findings, *, whole: bool
) -> Iterator[Fragment]:
    """Cues, cells and segments, which are all speech and may hold labels."""
    habits = Habits(told, broken=True)
    reader, watched = LabelReader(habits, findings), observed(lines, habits)
    for line in list(watched) if whole else watched:
        yield from reader.read(line)
