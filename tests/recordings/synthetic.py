"""Debates spoken by Piper's voices, and the measurement in docs/recordings.md.

pip install piper-tts
python -m tests.recordings.synthetic measure FOLDER     # keeps the recording there
python -m tests.recordings.synthetic fixture
"""

import contextlib
import difflib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import scipy.optimize
import scipy.signal

from debatewatch.core.folders import cache_folder
from debatewatch.core.recordings.listener import LIVE_SECONDS, Listener
from debatewatch.core.recordings.sound import RATE, stream_clips, to_opus
from debatewatch.core.recordings.transcription import transcribed
from debatewatch.core.records import Fragment
from debatewatch.core.transcripts.findings import Findings
from debatewatch.core.transcripts.segmenter import segment
from tests.support import DEMO, need

FIXTURE = Path(__file__).with_name("fictional.opus")
VOICES = {
    "MODERATOR": "en/en_GB/cori/high/en_GB-cori-high",
    "ASHGROVE": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "BRIGHTWELL": "en/en_US/john/medium/en_US-john-medium",
}
SHORT = """MODERATOR: Good evening, and welcome to the debate.
Governor, what would you do about jobs?
ASHGROVE: I would cut taxes for small businesses. My opponent is a liar and a total disgrace.
BRIGHTWELL: That is not true, and she knows it. Our factories are hiring again.
ASHGROVE: He will say anything to get elected."""
MORE = """MODERATOR: We have a little time left after all. What would you do about housing?
BRIGHTWELL: Rents have risen faster than wages for ten years. I would let towns build near every
railway station, and I would pay for the water mains and the schools that come with new homes.
ASHGROVE: With whose money?
BRIGHTWELL: Let me finish. It comes from closing one loophole.
ASHGROVE: He has spent that loophole three times tonight. Families know how to keep a budget, and
they expect the same of us. I would sell the empty offices that the government owns.
MODERATOR: Senator, you have thirty seconds.
BRIGHTWELL: Nobody wants to raise children in a tax office. Her own state built fewer homes last
year than in any year since the war.
ASHGROVE: That is wrong.
BRIGHTWELL: You can look it up.
MODERATOR: One at a time, please. A viewer asks about the schools. Are teachers paid enough?
ASHGROVE: The good ones are not. I would pay them more, and I would let parents choose the school.
When parents can leave, schools begin to listen.
BRIGHTWELL: My father taught history for thirty years, and he drove a taxi every summer. I would
raise the starting salary in every district. We cannot keep asking people to work for love.
MODERATOR: And would either of you change how we pay for college?
BRIGHTWELL: Yes. The first two years should be free.
ASHGROVE: Nothing is free. A plumber should not have to pay for the degree of a lawyer. I would make
colleges repay part of the loan when their students cannot find work.
MODERATOR: The last subject is energy. Governor, would you build new nuclear plants?
ASHGROVE: I would, and I would begin in my first year. They run in all weathers.
BRIGHTWELL: On that we agree. But the power lines have to come first.
MODERATOR: On that note of agreement, we really must stop. Good night."""


def ffmpeg(*arguments):
    """Returns the last argument, which is the file to write."""
    need(shutil.which("ffmpeg"), "ffmpeg")
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *map(str, arguments)], check=True)
    return arguments[-1]


def video(path):
    picture = ("-f", "lavfi", "-i", "color=size=32x32:rate=1:duration=20")
    return ffmpeg(*picture, "-i", FIXTURE, "-c:v", "mpeg4", "-c:a", "aac", "-ar", 44100, path)


def spoken(script, path, seconds=None):
    """Writes the sound, and beside it each sentence's speaker, text, start and end."""
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    def load(name):
        files = (hf_hub_download("rhasspy/piper-voices", name + e) for e in (".onnx", ".onnx.json"))
        return PiperVoice.load(*files)

    voices, pauses = {who: load(name) for who, name in VOICES.items()}, random.Random(0)
    parts = re.split(rf"({'|'.join(VOICES)}):", script)[1:]
    turns = (Fragment(speaker=a, text=b) for a, b in zip(parts[::2], parts[1::2], strict=True))
    pieces, truth, clock = [], [], 0.0
    for sentence in segment(turns):
        chunks = list(voices[sentence.speaker].synthesize(sentence.text))
        sound = np.concatenate([chunk.audio_float_array for chunk in chunks])
        sound = 0.5 * scipy.signal.resample_poly(sound, RATE, chunks[0].sample_rate)
        pieces += [sound, np.zeros(int(RATE * pauses.uniform(0.1, 0.6)))]
        times = {"start": round(clock, 2), "end": round(clock + len(sound) / RATE, 2)}
        truth.append({"speaker": sentence.speaker, "text": sentence.text, **times})
        if (clock := sum(map(len, pieces)) / RATE) >= (seconds or np.inf):
            break
    samples = np.concatenate(pieces)
    samples += np.random.default_rng(0).normal(0, 0.002, len(samples))
    path.write_bytes(to_opus(samples.astype(np.float32)))
    path.with_suffix(".json").write_text("[" + ",\n".join(map(json.dumps, truth)) + "]\n")


def _words(sentences):
    for sentence in sentences:
        for word in re.findall(r"[\w']+", sentence["text"].lower()):
            yield word, sentence["speaker"], sentence["start"]


def scores(sentences, recording):
    """Shares of the script. A word that is misheard, or given to nobody, counts as missed."""
    truth = list(_words(json.loads(recording.with_suffix(".json").read_text())))
    heard = list(_words(each.model_dump() for each in sentences))
    texts = ([word for word, *_ in each] for each in (truth, heard))
    changes = difflib.SequenceMatcher(None, *texts, autojunk=False).get_opcodes()
    pairs = [
        pair
        for kind, a, b, c, d in changes
        if kind == "equal"
        for pair in zip(truth[a:b], heard[c:d], strict=True)
    ]
    labels = sorted({label for _, label, _ in heard if label})
    shared = np.array(
        [
            [sum((t[1], h[1]) == (who, label) for t, h in pairs) for label in labels]
            for who in VOICES
        ]
    )
    right = shared[scipy.optimize.linear_sum_assignment(shared, maximize=True)].sum()
    # For each true start, that of the sentence which holds its first word that was heard right.
    found = {true[2]: given[2] for true, given in reversed(pairs)}
    starts = {start for *_, start in truth}
    return {
        "voices": len(labels),
        "words heard": len(pairs) / len(truth),
        "right voice": right / len(truth),
        "wrong voice": (shared.sum() - right) / len(truth),
        "starts within a second": np.mean([abs(found.get(at, np.inf) - at) <= 1 for at in starts]),
    }


@contextlib.contextmanager
def nothing_transcribed():
    """A cache that has the models, but no earlier transcription to stand in for the work."""
    (compiled := cache_folder() / "compiled").mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as empty,
        mock.patch.dict(os.environ, DEBATEWATCH_CACHE=empty),
    ):
        Path(empty, "compiled").symlink_to(compiled)
        yield


def measure(folder):
    if not (recording := folder / "five-minutes.opus").exists():
        spoken(f"{DEMO.read_text()} {MORE}", recording, 300)
    seconds = json.loads(recording.with_suffix(".json").read_text())[-1]["end"]

    def live():
        listener, clips = Listener(), stream_clips(str(recording), LIVE_SECONDS)
        return [fragment for clip in clips for fragment in listener.hear(clip)]

    with nothing_transcribed():
        ways = {"file": lambda: transcribed(recording, Findings()), "live": live}
        for way, run in ways.items():
            wall, cpu = time.monotonic(), sum(os.times()[:4])
            sentences = list(segment(run()))
            took = {"wall": time.monotonic() - wall, "CPU": sum(os.times()[:4]) - cpu}
            figures = scores(sentences, recording) | {"seconds": seconds} | took
            print(way, {name: round(float(value), 3) for name, value in figures.items()})


if __name__ == "__main__":
    measure(Path(sys.argv[2])) if sys.argv[1] == "measure" else spoken(SHORT, FIXTURE)
