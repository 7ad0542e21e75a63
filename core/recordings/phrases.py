"""A clip's words, cut into runs that each have one voice."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from debatewatch.core.recordings.sound import Clip
from debatewatch.core.recordings.voiceprints import Voiceprint, voiceprint
from debatewatch.core.recordings.voices import Voices
from debatewatch.core.recordings.whisper import Word
from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.segmenter import Segmenter

# Whisper may run one person's words into the next one's. Such a change is sought at pauses.
_PAUSE, _MOST_PAUSES, _LEAST_SECONDS, _ANOTHER_VOICE = 0.15, 4, 1.2, 0.85


class Phrase(NamedTuple):
    words: Sequence[Word]
    print: Voiceprint


def _phrase(clip: Clip, words: Sequence[Word]) -> Phrase:
    return Phrase(words, voiceprint(clip.between(words[0].start, words[-1].end)))


def _by_voice(clip: Clip, words: Sequence[Word]) -> list[Phrase]:
    pauses = sorted(
        (after.start - before.end, at)
        for at, (before, after) in enumerate(itertools.pairwise(words), start=1)
        if after.start - before.end >= _PAUSE
        and min(before.end - words[0].start, words[-1].end - after.start) >= _LEAST_SECONDS
    )
    splits = [
        (_phrase(clip, words[:at]).print.likeness(_phrase(clip, words[at:]).print), at)
        for _, at in pauses[-_MOST_PAUSES:]
    ]
    likeness, at = min(splits, default=(1.0, 0))
    if likeness < _ANOTHER_VOICE:
        return _by_voice(clip, words[:at]) + _by_voice(clip, words[at:])
    return [_phrase(clip, words)]


def phrases_in(clip: Clip, words: Sequence[Word]) -> list[Phrase]:
    starts: list[int] = []
    list(Segmenter(origins=starts).sentences(Fragment(text=word.text) for word in words))
    bounds = itertools.pairwise(sorted({0, *starts, len(words)}))
    return [phrase for first, last in bounds for phrase in _by_voice(clip, words[first:last])]


def attributed(phrases: Iterable[Phrase], voices: Voices) -> Iterator[Fragment]:
    """One fragment for each word, so that a sentence has its own times wherever it is cut."""
    for phrase in phrases:
        speaker = voices.label(phrase.print)
        for word in phrase.words:
            yield Fragment(text=word.text, speaker=speaker, start=word.start, end=word.end)
