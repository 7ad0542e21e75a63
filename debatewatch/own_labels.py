"""A user's own labels, for training and scoring: editors' reviews, and labelled tables."""

import dataclasses
import re
from pathlib import Path

from debatewatch.core.corpora.editor_labels import UNLISTED
from debatewatch.core.corpora.taught import Labels, Taught
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import FALLACY_TYPES, Sentence
from debatewatch.desk.flags import reviewed_flags
from debatewatch.desk.lines import lines_between
from debatewatch.sources import open_debates
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import debate_ids

# What a person's yes teaches: as much as a textbook case does.
_CONFIRMED = 0.9
_LABEL_COLUMNS = ("label", "fallacy", "fallacy_type", "type")
_NO = {"", "0", "no", "none", "false", "no_fallacy", "n_a", "na"}
_YES = {"1", "yes", "true", "fallacy"}
_MOST_TYPES = 50


def _confirmed(kind: str | None) -> Labels:
    return Labels(_CONFIRMED, {kind: _CONFIRMED} if kind else {})


def reviewed_debates(home: Path) -> list[Taught]:
    """Confirmed flags are fallacies and dismissed ones are not. The rest is only their context."""
    database, debates = Database(home), []
    for id in debate_ids(database):
        decided = {
            seq: _confirmed(flag.type) if flag.state == "confirmed" else Labels(UNLISTED)
            for flag in reviewed_flags(database, id)
            if flag.state in ("confirmed", "dismissed")
            for seq in flag.seqs
        }
        if decided:
            lines = lines_between(database, id)
            said = [
                Sentence(seq=seq, speaker=line.speaker, role=line.role, start=None, text=line.text)
                for seq, line in enumerate(lines)
            ]
            debates.append(Taught(id, said, [decided.get(line.seq, Labels()) for line in lines]))
    return debates


def _snake(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"\.0+$", "", text.lower())))


def _labels_of(cell: str) -> Labels:
    """`Straw man` and `strawman` are one type, and so are `Slogans` and `slogan`."""
    if (name := _snake(cell)) in _NO:
        return Labels(UNLISTED)
    known = {kind.replace("_", ""): kind for kind in FALLACY_TYPES}
    bare = name.replace("_", "").removesuffix("s")
    return _confirmed(None if name in _YES else known.get(bare, name))


def labelled_table(path: Path) -> list[Taught]:
    """A transcript's table with a further column that gives each row's type, or is empty."""
    debates = []
    for transcript in open_debates(path, data=None):
        columns = {_snake(name): name for name in transcript.extra_columns}
        if (column := next((columns[n] for n in _LABEL_COLUMNS if n in columns), None)) is None:
            raise DebatewatchError(
                f"{path} has no column of labels. Add one named label, that holds each row's type "
                "of fallacy and is empty where there is none."
            )
        # A label covers its own row, so no sentence may run on into the next.
        apart = [each.model_copy(update={"new_turn": True}) for each in transcript.fragments]
        rows = list(dataclasses.replace(transcript, fragments=apart).sentences_with_cells())
        labels = [_labels_of(cells.get(column, "")) for _, cells in rows]
        name = transcript.title or transcript.stated_date or path.stem
        debates.append(Taught(name, [sentence for sentence, _ in rows], labels))
    marked = [each for debate in debates for each in debate.labels if each.priority == _CONFIRMED]
    if not marked:
        raise DebatewatchError(f"{path} labels no row as a fallacy.")
    if len(kinds := {each.type for each in marked}) > _MOST_TYPES:
        raise DebatewatchError(
            f"{path} has {len(kinds)} different labels, and the limit is {_MOST_TYPES}. Check that "
            "the column holds types."
        )
    return debates
