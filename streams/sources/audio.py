"""A recording or a stream that ffmpeg can read, transcribed by Whisper."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.models.heads import Floats
from debatewatch.core.records import Fragment
from debatewatch.streams.feed import Feed, chained

_RATE = 16_000
_CLIP, _EARLIEST_CUT, _FRAME = 15 * _RATE, 8 * _RATE, _RATE // 5
# Whisper invents words for silence.
_QUIETEST_SPEECH = 0.003


def _clips(pcm: IO[bytes]) -> Iterator[Floats]:
    """Clips of 8 to 15 seconds, cut at their quietest moment so that no word is halved."""
    samples = np.empty(0, np.float32)
    while data := pcm.read(4 * (_CLIP - len(samples))):
        samples = np.concatenate([samples, np.frombuffer(data, np.float32)])
        if len(samples) == _CLIP:
            loudness = np.square(samples[_EARLIEST_CUT:]).reshape(-1, _FRAME).mean(axis=1)
            cut = _EARLIEST_CUT + int(loudness.argmin()) * _FRAME + _FRAME // 2
            yield samples[:cut]
            samples = samples[cut:]
    if len(samples):
        yield samples


def transcribed_audio(feed: Feed, location: str, model: str) -> None:
    if shutil.which("ffmpeg") is None:
        raise DebatewatchError("Audio needs ffmpeg. Install it and put it on the PATH.")
    import transformers

    whisper = transformers.pipeline("automatic-speech-recognition", model=model)
    multilingual = getattr(whisper.model.generation_config, "is_multilingual", False)
    options = {"num_beams": 1} | ({"language": "en"} if multilingual else {})
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", location]
    command += ["-vn", "-ac", "1", "-ar", str(_RATE), "-f", "f32le", "-"]
    heard, key, elapsed = set(feed.log.keys()), "", 0
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as ffmpeg,
    ):
        assert ffmpeg.stdout is not None
        for clip in _clips(ffmpeg.stdout):
            if feed.stopping.is_set():
                ffmpeg.kill()
                return
            key = chained(key, clip.tobytes().hex())
            if key not in heard and np.sqrt(np.square(clip).mean()) > _QUIETEST_SPEECH:
                text = whisper(clip, generate_kwargs=options)["text"]
                feed.write_when_ready([(key, Fragment(text=text, start=elapsed / _RATE))])
            elapsed += len(clip)
        if ffmpeg.wait():
            errors.seek(0)
            reason = errors.read().decode(errors="replace").strip()[-300:]
            raise DebatewatchError(f"ffmpeg could not read the audio: {reason}")
