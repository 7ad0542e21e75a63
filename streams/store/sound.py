"""A debate's sound, kept so that an editor can hear what was said."""

from pathlib import Path

import numpy as np

from debatewatch.core.models.heads import Floats
from debatewatch.core.recordings.sound import RATE, Clip, file_clips, from_opus, to_opus
from debatewatch.streams.store.database import Database

LONGEST_EXCERPT = 300.0
_CLIP_SECONDS = range(50, 60)


class KeptSound:
    def __init__(self, database: Database, debate: str) -> None:
        self._database, self._debate = database, debate

    @property
    def end(self) -> float:
        """0 for a debate that came as text."""
        sql = "SELECT end FROM sound WHERE debate = ? ORDER BY start DESC LIMIT 1"
        return next((row["end"] for row in self._database.query(sql, self._debate)), 0.0)

    def starts(self) -> dict[str, float]:
        """Of the live clips, by key."""
        sql = "SELECT key, start FROM sound WHERE debate = ? AND key NOTNULL"
        return {row["key"]: row["start"] for row in self._database.query(sql, self._debate)}

    def keep(self, clip: Clip, key: str | None = None) -> None:
        sql = "INSERT OR REPLACE INTO sound VALUES (?, ?, ?, ?, ?)"
        self._database.query(sql, self._debate, clip.start, clip.end, key, to_opus(clip.samples))

    def keep_file(self, path: Path) -> None:
        """Goes on from where an earlier run stopped."""
        end = self.end
        for clip in file_clips(path, _CLIP_SECONDS):
            if clip.end > end:
                self.keep(clip)

    def excerpt(self, start: float, end: float) -> Floats:
        """Silent where nothing was kept, and empty if that is all of it."""
        end = min(end, start + LONGEST_EXCERPT)
        sql = "SELECT start, opus FROM sound WHERE debate = ? AND end > ? AND start < ?"
        rows = self._database.query(sql, self._debate, start, end) if end > start else []
        samples = np.zeros(round((end - start) * RATE) if rows else 0, np.float32)
        for row in rows:
            part = Clip(row["start"], from_opus(row["opus"])).between(start, end)
            place = samples[max(0, round((row["start"] - start) * RATE)) :][: len(part)]
            place[:] = part[: len(place)]
        return samples
