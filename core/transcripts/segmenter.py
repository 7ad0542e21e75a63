"""Cuts speech into sentences, word by word, so that how it was chunked does not matter."""

import re
from collections.abc import Iterable, Iterator

import more_itertools

from debatewatch.core.records import Fragment, Sentence
from debatewatch.core.transcripts.directions import SpeechFilter, Word
from debatewatch.core.transcripts.roles import Conduct
from debatewatch.core.transcripts.speakers import Roster, Speaker

# After this many words with no punctuation at all, the feed is taken to have none.
_UNPUNCTUATED_AFTER = 60
_PIECE_WORDS = range(9, 32)
_LONG_SENTENCE, _LONGEST_SENTENCE = 90, 130
_LONGEST_WORD = 200

_CLOSERS = "\"'”’)]»"
_OPENERS = "\"'“‘([«"
_NEVER_FINAL = frozenset(
    """mr mrs ms dr prof sen gov rep gen lt col sgt adm capt rev hon pres sec amb fmr mt ft v vs
    e.g i.e h.r""".split()
)
_SOMETIMES_FINAL = re.compile(
    r"(?:[^\W\d]\.)*[^\W\d]|st|jr|sr|inc|corp|co|ltd|etc|ph\.d|dept|approx|ave"
    r"|jan|feb|aug|sept?|oct|nov|dec"
)
_SENTENCE_OPENERS = frozenset(
    """i we you he she it they the this that these those there and but so now well what why how
    when if in let let's look my our yes no thank because do don't""".split()
)
_CONNECTIVES = frozenset("and but so now well look because".split())
_SUBJECTS = frozenset("i we you he she they it there that's let let's what this".split())
_DANGLING = _CONNECTIVES | frozenset(
    """the a an of to in on for with that if when what which who where as at by from or is are was
    my our your their his think know said mean thank do did have will would can how why""".split()
)


def _bare(word: str) -> str:
    return word.lstrip(_OPENERS).rstrip(_CLOSERS + ",.?!;:").replace("’", "'").lower()


def _is_abbreviation(word: str) -> bool:
    return (bare := _bare(word)) in _NEVER_FINAL or "." in bare


def _ends_sentence(word: str, following: str | None) -> bool:
    """Whether `word` ends a sentence. A doubtful word says no until the next one is known."""
    core = word.rstrip(_CLOSERS)
    if not core.endswith((".", "?", "!", "…")):
        return False
    bare = _bare(word)
    if core.endswith(".") and bare in _NEVER_FINAL:
        return False
    opening = (following or "").lstrip(_OPENERS)
    if core.endswith(("..", "…")) or not bare or (core != word and not core.endswith(".")):
        return opening[:1].isupper() and _bare(opening) != "i"
    if core.endswith(".") and bare == "no":
        return following is not None and not opening[:1].isdigit()
    if core.endswith(".") and _SOMETIMES_FINAL.fullmatch(bare):
        return opening[:1].isupper() and _bare(opening).split("'")[0] in _SENTENCE_OPENERS
    return True


def _best_cut(words: list[Word]) -> int:
    """Where a new clause most likely starts in unpunctuated speech."""

    def promise(index: int) -> int:
        before, word, after = (_bare(each.text) for each in words[index - 1 : index + 2])
        if before in _DANGLING:
            return -1
        if word in _CONNECTIVES and after.split("'")[0] in _SUBJECTS:
            return 3
        return (
            2
            if word == "but" or ("'" in word and word.split("'")[0] in _SUBJECTS)
            else (int(word in _SUBJECTS))
        )

    return max(_PIECE_WORDS, key=lambda index: (promise(index), -abs(index - 18)))


class Segmenter:
    """The only stateful step: the same fragments and flushes give the same numbered sentences."""

    def __init__(self, roster: Roster | None = None, origins: list[int] | None = None) -> None:
        """`origins` receives the number of the fragment in which each sentence starts."""
        self._origins, self._fed = origins, -1
        self._roster = roster or Roster()
        self.conduct = Conduct()
        self._speaker = Speaker(None)
        self._filter = SpeechFilter()
        self._words: list[Word] = []
        self._since_punctuation = 0
        self._seq = 0
        self._start, self._latest_start = 0.0, 0.0

    @property
    def holding(self) -> bool:
        """Whether an unfinished sentence is waiting for more words."""
        return bool(self._words) or self._filter.holding

    def feed(self, fragment: Fragment) -> list[Sentence]:
        speaker = self._roster.identify(fragment.speaker)
        changed = fragment.new_turn or speaker.id != self._speaker.id
        sentences = self.flush() if self._breaks_order(fragment.start) or changed else []
        self._speaker = speaker
        self._fed += 1
        start, end = fragment.start, fragment.end
        words = (Word(text, start, end, self._fed) for text in fragment.text.split())
        return sentences + self._take(self._filter.spoken(words))

    def _breaks_order(self, start: float | None) -> bool:
        """Words that came late are joined neither to those before them nor to those after."""
        if start is None:
            return False
        breaks = start < self._start or self._start < self._latest_start <= start
        self._start, self._latest_start = start, max(start, self._latest_start)
        return breaks

    def flush(self) -> list[Sentence]:
        return self._take(self._filter.release()) + self._emit(len(self._words))

    def _take(self, words: Iterable[Word]) -> list[Sentence]:
        sentences = []
        for word in words:
            if word.stranded:
                if not self._words:
                    continue
                last = self._words.pop()
                word = last._replace(text=last.text + word.text)
            if len(word.text) <= _LONGEST_WORD:
                sentences += self._add(word)
                continue
            for piece in more_itertools.sliced(word.text, _LONGEST_WORD):
                sentences += self._add(word._replace(text=piece))
        return sentences

    def _add(self, word: Word) -> list[Sentence]:
        ended = self._words and _ends_sentence(self._words[-1].text, word.text)
        sentences = self._emit(len(self._words)) if ended else []
        self._words.append(word)
        punctuated = word.text.rstrip(_CLOSERS).endswith((",", ".", "?", "!", ";", ":"))
        marked = punctuated and not _is_abbreviation(word.text)
        self._since_punctuation = 0 if marked else self._since_punctuation + 1
        limit = _LONG_SENTENCE if punctuated else _LONGEST_SENTENCE
        if _ends_sentence(word.text, None) or len(self._words) >= limit:
            return sentences + self._emit(len(self._words))
        while (
            self._since_punctuation >= _UNPUNCTUATED_AFTER and len(self._words) > _PIECE_WORDS.stop
        ):
            sentences += self._emit(_best_cut(self._words))
        return sentences

    def _emit(self, count: int) -> list[Sentence]:
        words, self._words = self._words[:count], self._words[count:]
        text = " ".join(word.text for word in words)
        if not any(character.isalnum() for character in text):
            return []
        speaker, name, role = self._speaker
        if speaker is not None and not self._roster.settled:
            self.conduct.hear(speaker, text)
            role = role or self.conduct.role(speaker)
        self._seq += 1
        if self._origins is not None:
            self._origins.append(words[0].origin)
        return [
            Sentence(
                seq=self._seq - 1,
                speaker=speaker,
                name=name,
                role=role or "unknown",
                moderator=role == "moderator",
                start=words[0].start,
                end=words[-1].end,
                text=text,
            )
        ]

    def sentences(self, fragments: Iterable[Fragment]) -> Iterator[Sentence]:
        for fragment in fragments:
            yield from self.feed(fragment)
        yield from self.flush()


def segment(fragments: Iterable[Fragment], roster: Roster | None = None) -> Iterator[Sentence]:
    """Roles that the roster does not give are inferred from the past alone."""
    return Segmenter(roster).sentences(fragments)
