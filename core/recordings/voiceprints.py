"""How a voice sounds, as a vector that can be compared."""

from typing import NamedTuple

import numpy as np
import scipy.ndimage

from debatewatch.core.models.heads import Floats
from debatewatch.core.recordings.sound import RATE
from debatewatch.core.recordings.voice_encoder import BANDS, encode

# What the encoder was trained on: bands of power, 100 times a second, at -30 dBFS.
_FFT, _HOP, _WINDOW_FRAMES, _LEVEL = 400, 160, 160, 10 ** (-30 / 20)
_SILENT, _KEPT_PAUSE_FRAMES = 1e-3, 15
# A print of this many seconds is as much chance as voice.
_NOISE_SECONDS = 0.5


class Voiceprint(NamedTuple):
    """`total` is the sum of unit vectors, each weighed by its seconds of speech."""

    total: Floats
    seconds: float

    def joined(self, other: "Voiceprint") -> "Voiceprint":
        return Voiceprint(self.total + other.total, self.seconds + other.seconds)

    @property
    def vector(self) -> Floats:
        """Lengthened by what chance takes from a short print's cosines."""
        length = np.linalg.norm(self.total) or 1.0
        vector: Floats = self.total / length * np.sqrt(1 + _NOISE_SECONDS / max(self.seconds, 0.5))
        return vector

    def likeness(self, other: "Voiceprint") -> float:
        """About 1 for the same voice, however short the prints."""
        return float(self.vector @ other.vector)


def _mels(samples: Floats) -> Floats:
    """Without the pauses."""
    from faster_whisper.feature_extractor import FeatureExtractor

    padded = np.pad(samples, (_FFT // 2, _FFT))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FFT)[::_HOP]
    power = np.square(frames).mean(axis=1)
    around = scipy.ndimage.maximum_filter1d(power, _KEPT_PAUSE_FRAMES)
    voiced = around >= _SILENT * np.quantile(power, 0.95)
    gain = _LEVEL / max(float(np.sqrt(power[voiced].mean())), 1e-6)
    spectra = np.abs(np.fft.rfft(gain * frames[voiced] * np.hanning(_FFT + 1)[:-1])) ** 2
    mels: Floats = spectra @ FeatureExtractor.get_mel_filters(RATE, _FFT, BANDS).T
    return mels.astype(np.float32)


def voiceprint(samples: Floats) -> Voiceprint:
    mels = _mels(samples)
    spare = max(0, len(mels) - _WINDOW_FRAMES)
    starts = np.linspace(0, spare, 1 + -(-spare // (_WINDOW_FRAMES // 2)), dtype=int)
    windows = np.stack([mels[start : start + _WINDOW_FRAMES] for start in starts], axis=1)
    vectors = encode(windows)
    mean = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)).mean(axis=0)
    seconds = len(mels) * _HOP / RATE
    return Voiceprint(seconds * mean / max(np.linalg.norm(mean), 1e-9), seconds)
