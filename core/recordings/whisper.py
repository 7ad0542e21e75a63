"""The words in a clip, each with its times."""

import datetime
import functools
import hashlib
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import cache_folder, fingerprint, publishing, writing_cache
from debatewatch.core.models.graph import CORES
from debatewatch.core.models.hub import HubModel
from debatewatch.core.recordings.sound import Clip
from debatewatch.core.recordings.whisper_weights import convert

log = logging.getLogger(__name__)

_DEFAULT = "openai/whisper-base"
_REVISIONS = {_DEFAULT: "e37978b90ca9030d5170a5c07aadb050351a65bb"}
_SURELY_FOREIGN = 0.8
# Text that compresses this well is Whisper stuck on one phrase. Rhetoric reaches about 2.2.
_LOOPING = 3.5
_PAUSES = {"min_silence_duration_ms": 500, "speech_pad_ms": 200}


class Word(NamedTuple):
    text: str
    start: float
    end: float


class Heard(NamedTuple):
    """`problem` says what speech was left out, and why."""

    words: list[Word]
    problem: str | None = None
    foreign: bool = False


def _prepare(model: HubModel, cached: Path) -> None:
    with writing_cache(), FileLock(cached.with_suffix(".lock")):
        if cached.exists():
            return
        log.info("Preparing %s for this CPU (first run only)", model.name)
        with publishing(cached) as draft:
            try:
                convert(model, draft)
            except (FileNotFoundError, KeyError, ValueError) as error:
                raise DebatewatchError(
                    f"Cannot use {model.name}: {error}. Name a Whisper model laid out as "
                    f"{_DEFAULT} is."
                ) from error


@functools.lru_cache(1)
def _loaded(model: HubModel, cached: Path) -> Any:
    from faster_whisper import WhisperModel

    if not os.access(cached, os.R_OK):
        _prepare(model, cached)
    return WhisperModel(str(cached), device="cpu", compute_type="int8", cpu_threads=CORES)


def _words(pieces: Iterable[Any], clip: Clip) -> list[Word]:
    """Whisper times `1`, `,000` and `-fold` apart. Starts never go back, which would cut there."""
    words: list[Word] = []
    for piece in pieces:
        start, end = (round(min(clip.start + at, clip.end), 2) for at in (piece.start, piece.end))
        if words and not piece.word[:1].isspace():
            words[-1] = Word(words[-1].text + piece.word, words[-1].start, max(end, words[-1].end))
        elif text := piece.word.strip():
            start = max(start, words[-1].start) if words else start
            words.append(Word(text, float(start), float(max(start, end))))
    return words


def _left_out(clip: Clip, reason: str) -> str:
    start, end = (datetime.timedelta(seconds=round(at)) for at in (clip.start, clip.end))
    return f"Speech between {start} and {end} {reason}, and is left out."


class Whisper:
    """`name` is a model on the Hugging Face hub, or a folder. It is loaded when first needed."""

    def __init__(self, name: str | None = None) -> None:
        name = name or os.environ.get("DEBATEWATCH_WHISPER") or _DEFAULT
        revision = None if Path(name).is_dir() else _REVISIONS.get(name, "main")
        self._source = HubModel(name=name, revision=revision)
        described = f"{name}@{revision}" if revision else fingerprint(Path(name))
        self.identity = hashlib.sha256(described.encode()).hexdigest()[:12]

    def load(self) -> Any:
        return _loaded(self._source, cache_folder() / "compiled" / f"whisper-{self.identity}")

    def __call__(self, clip: Clip) -> Heard:
        from faster_whisper.vad import collect_chunks, get_speech_timestamps

        # Whisper invents words for silence, music and applause.
        if not (spoken := get_speech_timestamps(clip.samples, **_PAUSES)):
            return Heard([])
        model = self.load()
        if model.model.is_multilingual:
            # Told that it hears English, it would translate, and quote what was never said.
            (speech, *_), _ = collect_chunks(clip.samples, spoken)
            language, sureness, _ = model.detect_language(speech)
            if language != "en" and sureness > _SURELY_FOREIGN:
                return Heard([], _left_out(clip, f"is not in English ({language!r})"), True)
        found, _ = model.transcribe(
            clip.samples,
            language="en",
            # Without sampling, the same sound always gives the same words.
            temperature=0.0,
            beam_size=3,
            condition_on_previous_text=False,
            word_timestamps=True,
            vad_filter=True,
            vad_parameters=_PAUSES,
        )
        segments = list(found)
        sound = [each for each in segments if each.compression_ratio <= _LOOPING]
        words = _words((word for each in sound for word in each.words), clip)
        whole = words and len(sound) == len(segments)
        return Heard(words, None if whole else _left_out(clip, "could not be made out"))
