"""Sound in and out of ffmpeg, as mono samples at the rate that the models take."""

import contextlib
import io
import logging
import re
import shutil
import subprocess
import tempfile
import wave
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.models.heads import Floats

log = logging.getLogger(__name__)

OnDamage = Callable[[str], object]

RATE = 16_000
_RAW = ("-ac", "1", "-ar", str(RATE), "-f", "f32le")
_QUIET_FRAME = RATE // 5
# These hold their own sound. Playlists and scripts (hls, dash, concat, imf) name other files.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dts,dv,eac3,flac,flv,loas,matroska,mov,mp3,mpc,mpeg,mpegts,"
    "mxf,nut,ogg,rm,tta,voc,w64,wav,wtv,wv"
)
_CAUSES = {
    "not on whitelist": "it is a playlist, or in a rare format. Give the recording itself, as MP4.",
    "does not contain any stream": "it has no sound track.",
}


class Clip(NamedTuple):
    """`start` is in seconds."""

    start: float
    samples: Floats

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE

    def between(self, start: float, end: float) -> Floats:
        first, last = (max(0, round((time - self.start) * RATE)) for time in (start, end))
        return self.samples[first:last]


def _command(*arguments: str) -> list[str]:
    if shutil.which("ffmpeg") is None:
        raise DebatewatchError("Recordings need ffmpeg. Install it and put it on the PATH.")
    return ["ffmpeg", "-nostdin", "-v", "error", *arguments]


def _message(errors: bytes) -> str:
    """Without ffmpeg's own addresses, or the file's path."""
    said = re.sub(r"(?m)\[\S+ @ \w+\] |^file:.*: ", "", errors[-2000:].decode(errors="replace"))
    return " ".join(said.split())[-200:]


def _failure(errors: bytes) -> DebatewatchError:
    known = (cause for sign, cause in _CAUSES.items() if sign.encode() in errors)
    return DebatewatchError(next(known, f"ffmpeg could not read the sound: {_message(errors)}"))


def _cut(pcm: IO[bytes], seconds: range) -> Iterator[Clip]:
    """Cuts at the quietest moment, so that no word is halved."""
    earliest, longest = seconds.start * RATE, seconds.stop * RATE
    samples, elapsed = np.empty(0, np.float32), 0
    while data := pcm.read(4 * (longest - len(samples))):
        samples = np.concatenate([samples, np.nan_to_num(np.frombuffer(data, np.float32))])
        if len(samples) == longest:
            loudness = np.square(samples[earliest:]).reshape(-1, _QUIET_FRAME).mean(axis=1)
            cut = earliest + int(loudness.argmin()) * _QUIET_FRAME + _QUIET_FRAME // 2
            yield Clip(elapsed / RATE, samples[:cut])
            samples, elapsed = samples[cut:], elapsed + cut
    if len(samples):
        yield Clip(elapsed / RATE, samples)


@contextlib.contextmanager
def _decoding(source: Sequence[str], errors: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    command = _command(*source, "-vn", *_RAW, "-")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as ffmpeg:
        try:
            yield ffmpeg
        finally:
            ffmpeg.kill()


def _clips(source: Sequence[str], seconds: range, on_damage: OnDamage) -> Generator[Clip]:
    with tempfile.TemporaryFile() as errors, _decoding(source, errors) as ffmpeg:
        assert ffmpeg.stdout is not None
        yield from _cut(ffmpeg.stdout, seconds)
        failed = ffmpeg.wait()
        errors.seek(0)
        said = errors.read()
    if failed:
        raise _failure(said)
    if said:
        on_damage(f"The recording is damaged, and speech may be missing: {_message(said)}")


def file_clips(path: Path, seconds: range, on_damage: OnDamage = lambda _: None) -> Generator[Clip]:
    """Reads that file and nothing else, whatever it holds and whatever it is called."""
    alone = ("-protocol_whitelist", "file", "-format_whitelist", _CONTAINERS)
    # Gaps in the sound are filled, so that times are those that a player shows.
    in_step = ("-af", "aresample=async=1:first_pts=0")
    return _clips((*alone, "-i", f"file:{path.resolve()}", *in_step), seconds, on_damage)


def stream_clips(location: str, seconds: range) -> Generator[Clip]:
    """Reads a file, an address or a playlist that the user typed."""
    named = f"file:{location}" if Path(location).exists() else location
    return _clips(("-i", named), seconds, log.warning)


def _converted(data: bytes, given: Sequence[str], wanted: Sequence[str]) -> bytes:
    command = _command(*given, "-i", "pipe:", *wanted, "-")
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode:
        raise _failure(done.stderr)
    return done.stdout


def to_opus(samples: Floats) -> bytes:
    opus = ("-c:a", "libopus", "-b:a", "24k", "-compression_level", "2", "-f", "ogg")
    return _converted(samples.tobytes(), _RAW, opus)


def from_opus(data: bytes) -> Floats:
    return np.frombuffer(_converted(data, ("-f", "ogg"), _RAW), np.float32)


def to_wav(samples: Floats) -> bytes:
    with wave.open(file := io.BytesIO(), "wb") as wav:
        wav.setparams((1, 2, RATE, len(samples), "NONE", ""))
        wav.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return file.getvalue()
