import http.server
import io
import itertools
import shutil
import threading
import wave

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import debatewatch
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.recordings import sound, voice_encoder
from debatewatch.core.recordings.kinds import is_recording
from debatewatch.core.recordings.phrases import phrases_in
from debatewatch.core.recordings.voiceprints import Voiceprint
from debatewatch.core.recordings.voices import Voices
from debatewatch.core.recordings.whisper import Whisper, Word
from debatewatch.core.transcripts.reader import ReadOptions, read_transcript
from tests.recordings.synthetic import FIXTURE, ffmpeg, nothing_transcribed, scores, video
from tests.support import need


@pytest.fixture(scope="module", autouse=True)
def cache():
    need(shutil.which("ffmpeg"), "ffmpeg")
    with nothing_transcribed():
        yield


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    return video(tmp_path_factory.mktemp("video") / "2020-01-01 round:1.mp4")


@pytest.fixture(scope="module")
def clip():
    return next(sound.file_clips(FIXTURE, range(25, 30)))


def test_a_video_gives_timed_sentences_in_three_voices(filmed):
    sentences = debatewatch.read_transcript(filmed)
    measured = scores(sentences, FIXTURE)
    assert (measured["voices"], measured["wrong voice"]) == (3, 0)
    assert measured["right voice"] >= 0.9
    assert measured["starts within a second"] >= 0.85
    assert all(a.start < a.end <= b.start for a, b in itertools.pairwise(sentences))
    assert (sentences[0].name, sentences[-1].name) == ("Speaker 1", "Speaker 2")


def test_voices_are_named_without_transcribing_again(filmed, monkeypatch):
    debatewatch.read_transcript(filmed)
    monkeypatch.setenv("PATH", "")
    names = {"speakers": {"Speaker 2": "Ann Ashgrove"}, "moderators": ["Speaker 1"]}
    results = list(debatewatch.analyze(filmed, **names))
    assert (results[0].role, results[-1].name) == ("moderator", "Ann Ashgrove")
    assert results[-1].end == pytest.approx(19.7, abs=0.6)
    uploaded = read_transcript("upload", filmed.read_bytes(), ReadOptions())
    assert [each.text for each in uploaded.sentences()] == [each.text for each in results]


def test_a_sentence_is_cut_where_another_voice_takes_over(clip):
    words = [Word("cut taxes", 5.6, 8.0), Word("a liar", 8.6, 11.6), Word("not true", 12.2, 14.7)]
    assert [each.words for each in phrases_in(clip, words)] == [words[:2], words[2:]]


def test_an_unclear_voice_is_nobody_and_labels_outlast_a_merge():
    def heard(*vector, seconds=30.0):
        return Voiceprint(seconds * np.array(vector) / np.linalg.norm(vector), seconds)

    voices, one, near, other = Voices(), heard(1, 0, 0), heard(1, 0.5, 0), heard(0, 0, 1)
    voices.learn([one, near, other])
    labels = [voices.label(each) for each in (other, near, one)]
    assert labels == ["Speaker 1", "Speaker 2", "Speaker 3"]
    assert voices.label(heard(1, 0.24, 0)) is None
    assert voices.label(heard(0, 1, 0)) is None
    voices.learn([heard(1, 0.24, 0, seconds=200)])
    assert [voices.label(each) for each in (one, near)] == ["Speaker 2", "Speaker 2"]


def test_the_encoder_gives_what_pytorch_gives():
    import torch

    with voice_encoder._weights_file().open("rb") as file:
        weights = {name: torch.tensor(each) for name, each in voice_encoder._tensors(file).items()}
    lstm = torch.nn.LSTM(40, 256, 3)
    lstm.load_state_dict({k[5:]: v for k, v in weights.items() if k.startswith("lstm.")})
    mels = np.random.default_rng(0).exponential(0.01, (50, 2, 40)).astype(np.float32)
    state = lstm(torch.tensor(mels))[1][0][-1]
    expected = (state @ weights["linear.weight"].T + weights["linear.bias"]).relu().detach()
    assert voice_encoder.encode(mels) == pytest.approx(expected.numpy(), abs=1e-3)


def test_a_playlist_reads_no_other_file_and_no_address(tmp_path):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    other = ffmpeg("-i", FIXTURE, "-t", 2, tmp_path / "other.ts")
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        playlists = {
            "a.m3u8": hls.format(f"http://127.0.0.1:{server.server_port}/other.ts"),
            "b.mp4": hls.format(other),
            "c.wav": "ffconcat version 1.0\nfile other.ts\n",
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(DebatewatchError, match=r"playlist|could not read the sound"):
                debatewatch.read_transcript(tmp_path / name)
        server.shutdown()
    assert not asked


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [("a.mp4", "color=size=32x32", "no sound track"), ("a.wav", "sine", "holds no speech")],
)
def test_a_recording_without_speech_is_refused(tmp_path, name, source, message):
    with pytest.raises(DebatewatchError, match=message):
        debatewatch.read_transcript(ffmpeg("-f", "lavfi", "-i", source, "-t", 2, tmp_path / name))


def test_another_language_is_refused_and_not_translated():
    with pytest.raises(DebatewatchError, match="not in English"):
        debatewatch.read_transcript(FIXTURE.with_name("spanish.opus"))


def test_damage_is_reported(tmp_path, filmed):
    with pytest.raises(DebatewatchError, match=r"Cannot read a.mp4: ffmpeg .* moov atom"):
        read_transcript("a.mp4", filmed.read_bytes()[:9000], ReadOptions())
    whole = ffmpeg("-i", FIXTURE, "-t", 4, tmp_path / "a.flac").read_bytes()
    (cut := tmp_path / "cut.flac").write_bytes(whole[: len(whole) // 2])
    assert list(sound.file_clips(cut, range(20, 29), (said := []).append))
    assert "speech may be missing" in said[0]


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    with pytest.raises(DebatewatchError, match="Name a Whisper model"):
        Whisper(str(tmp_path)).load()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(DebatewatchError, match="need ffmpeg"):
        debatewatch.read_transcript(FIXTURE)
    monkeypatch.setattr(voice_encoder, "PACKAGE", "not-installed")
    voice_encoder.voice_encoder.cache_clear()
    with pytest.raises(DebatewatchError, match="pip install --no-deps"):
        debatewatch.read_transcript(FIXTURE)


@pytest.mark.parametrize("text", ["ID3: Hello.", "ID3: It’s a tag.", "FLV: Très bien.", "A: Hi."])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_text_is_not_taken_for_a_recording(text, encoding):
    assert not is_recording("debate.txt", text.encode(encoding))


@given(st.integers(0, 9 * sound.RATE), st.integers(0, 9))
def test_clips_lose_no_sample_and_keep_time(length, seed):
    samples = np.random.default_rng(seed).normal(size=length).astype(np.float32)
    elapsed = 0
    for each in sound._cut(io.BytesIO(samples.tobytes()), range(1, 2)):
        assert each.start == elapsed / sound.RATE
        assert np.array_equal(each.samples, samples[elapsed : (elapsed := elapsed + len(each[1]))])
    assert elapsed == length


def test_wav_holds_the_samples():
    with wave.open(io.BytesIO(sound.to_wav(np.array([0, 0.5, -2], np.float32)))) as wav:
        assert np.frombuffer(wav.readframes(9), np.int16).tolist() == [0, 16383, -32767]
