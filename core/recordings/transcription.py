"""A whole recording as fragments. Its speakers are named once all of it has been heard."""

import hashlib
import logging
import tempfile
from pathlib import Path

from filelock import FileLock

from debatewatch.core.folders import cache_folder, publishing, writing_cache
from debatewatch.core.progress import progress_bar
from debatewatch.core.recordings.phrases import Phrase, attributed, phrases_in
from debatewatch.core.recordings.sound import file_clips
from debatewatch.core.recordings.voice_encoder import voice_encoder
from debatewatch.core.recordings.voices import Voices
from debatewatch.core.recordings.whisper import Whisper
from debatewatch.core.records import Fragment, Record
from debatewatch.core.transcripts.findings import Findings, ReadingError

log = logging.getLogger(__name__)

_CLIP_SECONDS = range(20, 29)
# Part of a kept transcription's name. Raise it when the same sound would be read differently.
_VERSION = 1


class _Transcription(Record):
    fragments: list[Fragment]
    doubts: list[str]


def _transcribe(path: Path, whisper: Whisper) -> _Transcription:
    voice_encoder()
    phrases: list[Phrase] = []
    doubts: list[str] = []
    english = foreign = 0
    log.info("Transcribing the recording")
    with progress_bar(desc="Heard", unit=" s", leave=False) as bar:
        for clip in file_clips(path, _CLIP_SECONDS, on_damage=doubts.append):
            heard = whisper(clip)
            phrases += phrases_in(clip, heard.words)
            doubts += filter(None, [heard.problem])
            english, foreign = english + bool(heard.words), foreign + heard.foreign
            bar.update(round(clip.end) - bar.n)
    if foreign > english:
        raise ReadingError("it is not in English, and only English can be scored.")
    voices = Voices()
    voices.learn(phrase.print for phrase in phrases)
    voices.drop_strays()
    fragments = list(attributed(phrases, voices))
    if unsure := sum(fragment.speaker is None for fragment in fragments):
        doubts.append(f"{unsure:,} word(s) are in no voice that is clear, and are given to nobody.")
    return _Transcription(fragments=fragments, doubts=doubts)


def transcribed(path: Path, findings: Findings) -> list[Fragment]:
    """Kept by content, so that naming the speakers or resuming does not take as long again."""
    whisper = Whisper()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:24]
    kept = cache_folder() / "transcribed"
    folder = kept / f"{digest}-{whisper.identity}-{_VERSION}"
    with writing_cache():
        kept.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                text = _transcribe(path, whisper).model_dump_json()
                with publishing(folder) as draft:
                    (draft / "words.json").write_text(text, "utf-8")
    found = _Transcription.model_validate_json((folder / "words.json").read_bytes())
    for doubt in found.doubts:
        findings.doubt(None, doubt)
    return found.fragments


def transcribed_upload(content: bytes, findings: Findings) -> list[Fragment]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        return transcribed(Path(file.name), findings)
