"""Gives each sentence its context, so that later steps need no state."""

import collections
import datetime
from collections.abc import Iterable, Iterator, Sequence

from debatewatch.core.records import ASKING_ROLES, CONTEXT_SENTENCES, Quote, Sentence, Window

_QUESTION_SENTENCES = 4
_OPPONENT_SENTENCES = 20
# With fewer, a turn only hands over the floor, as "Senator, your response?" does.
_QUESTION_WORDS = 8
_PROMPT_WORDS = 25


def _question_in(turn: Sequence[Sentence]) -> tuple[Sentence, ...]:
    """What a turn asks, less the instructions that follow. A candidate's are rhetorical."""
    marked = [number for number, each in enumerate(turn) if each.text.rstrip("\"”'’")[-1:] == "?"]
    role = turn[-1].role
    if role in ASKING_ROLES:
        # A moderator may also ask with a statement, and captions may have no question marks.
        end, least = (marked[-1] + 1, _QUESTION_WORDS) if marked else (len(turn), _PROMPT_WORDS)
    elif role == "unknown" and marked and marked[-1] >= len(turn) - 2:
        end, least = marked[-1] + 1, _QUESTION_WORDS
    else:
        return ()
    asked = tuple(turn[:end][-_QUESTION_SENTENCES:])
    return asked if sum(len(each.text.split()) for each in asked) >= least else ()


def quoted_question(window: Window) -> Quote | None:
    if not window.question:
        return None
    first, text = window.question[0], " ".join(each.text for each in window.question)
    return Quote(seq=first.seq, speaker=first.speaker, text=text)


class Windower:
    def __init__(self, debate: str, date: datetime.date) -> None:
        self._debate, self._date = debate, date
        self._earlier = collections.deque[Sentence](maxlen=CONTEXT_SENTENCES)
        self._turn = collections.deque[Sentence](maxlen=_OPPONENT_SENTENCES)
        self._question: tuple[Sentence, ...] = ()
        self._replied = collections.Counter[str | None]()
        self._argued = collections.deque[Sentence](maxlen=10 * _OPPONENT_SENTENCES)
        self._opponents: tuple[Sentence, ...] = ()

    def _begin_turn(self, speaker: str | None) -> None:
        if asked := _question_in(list(self._turn)):
            self._question = asked
            self._replied.clear()
        elif self._turn[-1].role not in ASKING_ROLES:
            self._argued.extend(self._turn)
        self._turn.clear()
        others = [each for each in self._argued if each.speaker != speaker]
        self._opponents = tuple(others[-_OPPONENT_SENTENCES:])

    def windows(self, sentences: Iterable[Sentence]) -> Iterator[Window]:
        for sentence in sentences:
            speaker = sentence.speaker
            if self._turn and self._turn[-1].speaker != speaker:
                self._begin_turn(speaker)
            asked_by_another = self._question and self._question[0].speaker != speaker
            window = Window(
                debate=self._debate,
                date=self._date,
                sentence=sentence,
                earlier=tuple(self._earlier),
                question=self._question if asked_by_another else (),
                replied=self._replied[speaker],
                opponents=self._opponents,
            )
            self._earlier.append(sentence)
            self._turn.append(sentence)
            self._replied[speaker] += 1
            yield window
