import functools

import numpy as np
import pytest

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.recordings.sound import RATE, file_clips
from debatewatch.streams.sources.audio import transcribed_audio
from debatewatch.streams.store.debates import delete_debate
from debatewatch.streams.store.sound import KeptSound
from tests.recordings.synthetic import FIXTURE, ffmpeg, scores


def audio(path):
    return functools.partial(transcribed_audio, location=str(path))


def test_live_voices_times_and_sound_outlast_a_restart(night, tmp_path):
    again = ffmpeg("-i", FIXTURE, "-ss", 12.1, "-t", 5.6, tmp_path / "third-voice.wav")
    night.take(audio(FIXTURE))
    first = night.results()
    measured = scores(first, FIXTURE)
    assert (measured["voices"], measured["wrong voice"]) == (3, 0)
    assert measured["right voice"] >= 0.9
    assert measured["starts within a second"] >= 0.85

    night.take(audio(FIXTURE))
    assert night.results() == first
    with pytest.raises(DebatewatchError, match="already stored"):
        night.take(audio(again))
    sound = KeptSound(night.database, "night")
    end = sound.end
    assert end == pytest.approx(20.1, abs=0.3)

    night.take(audio(again), "append")
    added = night.results()[len(first) :]
    assert {each.name for each in added} == {"Speaker 3"}
    assert added[0].start == pytest.approx(end, abs=0.5)

    # Across the cut between two clips.
    original = next(file_clips(FIXTURE, range(25, 30))).between(6, 17)
    played = sound.excerpt(6, 17)
    assert len(played) == 11 * RATE
    assert np.corrcoef(original, played)[0, 1] > 0.8
    delete_debate(night.database, "night")
    assert not len(sound.excerpt(6, 17))
