"""Speech as it is heard: each clip's speakers are named from the past alone."""

import logging

from debatewatch.core.recordings.phrases import attributed, phrases_in
from debatewatch.core.recordings.sound import Clip
from debatewatch.core.recordings.voice_encoder import voice_encoder
from debatewatch.core.recordings.voices import Voices
from debatewatch.core.recordings.whisper import Whisper
from debatewatch.core.records import Fragment

log = logging.getLogger(__name__)

LIVE_SECONDS = range(8, 15)


class Listener:
    def __init__(self, model: str | None = None) -> None:
        # Loaded now, so that what is missing is known before anyone speaks.
        voice_encoder()
        self.voices, self._whisper = Voices(), Whisper(model)
        self._whisper.load()

    def hear(self, clip: Clip) -> list[Fragment]:
        heard = self._whisper(clip)
        if heard.problem:
            log.warning("%s", heard.problem)
        phrases = phrases_in(clip, heard.words)
        self.voices.learn(phrase.print for phrase in phrases)
        return list(attributed(phrases, self.voices))
