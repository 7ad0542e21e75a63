"""A recording or a stream that ffmpeg can read, transcribed as it comes."""

import contextlib
import functools
import itertools

import more_itertools

from debatewatch.core.recordings.listener import LIVE_SECONDS, Listener
from debatewatch.core.recordings.sound import stream_clips
from debatewatch.core.recordings.voiceprints import Voiceprint, voiceprint
from debatewatch.core.recordings.voices import Voices
from debatewatch.core.records import Fragment
from debatewatch.streams.feed import Feed, chained
from debatewatch.streams.store.sound import KeptSound
from debatewatch.streams.supervision import patiently

_RECALLED_TURNS, _RECALLED_SECONDS = 3, 20.0


def _recall_voices(said: list[Fragment], sound: KeptSound, voices: Voices) -> None:
    """After a restart, `Speaker 1` has to be the same person. Their longest turns say who."""
    turns = (list(turn) for _, turn in itertools.groupby(said, lambda each: each.speaker))
    spans = more_itertools.map_reduce(
        turns, lambda turn: turn[0].speaker, lambda turn: (turn[0].start or 0, turn[-1].end or 0)
    )
    for label, times in spans.items():
        if label:
            longest = sorted(times, key=lambda span: span[0] - span[1])[:_RECALLED_TURNS]
            heard = (sound.excerpt(a, min(b, a + _RECALLED_SECONDS)) for a, b in longest)
            prints = [voiceprint(samples) for samples in heard if len(samples)]
            voices.remember(label, functools.reduce(Voiceprint.joined, prints) if prints else None)


def transcribed_audio(feed: Feed, location: str, model: str | None = None) -> None:
    listener, sound = Listener(model), KeptSound(feed.database, feed.debate)
    said = [entry.fragment for entry in feed.log.entries() if entry.fragment]
    _recall_voices(said, sound, listener.voices)
    # Sound that is new follows all that is stored, and sound that is sent again keeps its times.
    offset = max([sound.end, *(each.end or each.start or 0 for each in said)])
    key, kept, placed = "", sound.starts(), False
    with contextlib.closing(stream_clips(location, LIVE_SECONDS)) as clips:
        for clip in clips:
            if feed.stopping.is_set():
                return
            key = chained(key, clip.samples.tobytes().hex())
            if (repeated := feed.repeats(key)) and not placed:
                offset, placed = kept.get(key, clip.start) - clip.start, True
            clip = clip._replace(start=clip.start + offset)
            if not repeated:
                if not (words := listener.hear(clip)):
                    continue
                keys = [*[None] * (len(words) - 1), key]
                feed.write_when_ready(list(zip(keys, words, strict=True)))
            if not (repeated and key in kept):
                patiently(sound.keep)(clip, key)
