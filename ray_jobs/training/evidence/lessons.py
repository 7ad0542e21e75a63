"""Claims with their graded passages, from the labels and the knowledge base that they name."""

import datetime
import hashlib
import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from debatewatch.core.corpora.checked_events import CheckedEvents
from debatewatch.core.corpora.evidence_labels import HELPS, RECENT_DEBATE, Graded, Restated
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.progress import progress_bar
from debatewatch.core.queries import Claim, whole_claim
from debatewatch.kb.documents import Passage
from debatewatch.kb.snapshot import Snapshot, passages_at

SAME_CLAIM = 3
# No encoder sees the debates of 2024, nor the documents of their year.
_HELD_OUT_FROM = datetime.date(2024, 1, 1)
_NEIGHBOURS = 10


class Lesson(NamedTuple):
    claim: Claim
    helpful: list[tuple[Passage, int]]
    useless: list[tuple[Passage, int]]


def digest(id: str, key: str) -> str:
    """Names a passage by its document's id and its own number, whatever its collection."""
    return hashlib.sha256(f"{id}\0{key.split('-')[2]}".encode()).hexdigest()[:10]


def kept_for_the_ranker(events: CheckedEvents) -> set[str]:
    """No encoder learns from these events, so the ranker meets their true scores there."""
    return {pair.event for pair, _ in events.pairs} | {RECENT_DEBATE}


def named_passages(snapshot: Snapshot, wanted: set[str]) -> dict[str, Passage]:
    digests = map(digest, *snapshot.table.select(["id", "key"]).to_pydict().values())
    rows = {each: row for row, each in enumerate(digests) if each in wanted}
    if len(rows) < len(wanted) / 2:
        raise DebatewatchError(
            f"The knowledge base holds only {len(rows)} of the {len(wanted)} labelled passages. It "
            "needs the fact checks and the general documents that docs/evidence.md names."
        )
    return dict(zip(rows, passages_at(snapshot.table, np.array([*rows.values()])), strict=True))


def _restated(
    written: Restated, passage: Passage, real: Claim, snapshot: Snapshot, rng: random.Random
) -> list[Lesson]:
    """A `real` claim lends its speaker and its noise. Passages in like words count as useless."""
    own = passage.claimant.rpartition(" ")[2]
    speaker = rng.choice([own or real.speaker, real.speaker])
    claim = Claim(written.sentence, speaker, (real.text, written.lead_up)[rng.randrange(2) :])
    if passage.kind == "statistic":
        # Its neighbours are the same series in other months, so another claim is the contrast.
        return [Lesson(claim, [(passage, SAME_CLAIM)], []), Lesson(real, [], [(passage, 0)])]
    near = snapshot.matching(claim.whole, _HELD_OUT_FROM, _NEIGHBOURS, None, (passage.kind,))
    others = [(each, 1) for each, _ in near if each.id != passage.id]
    return [Lesson(claim, [(passage, SAME_CLAIM)], others)]


def lessons(
    graded: Iterable[Graded], restated: Sequence[Restated], snapshot: Snapshot, seed: int
) -> list[Lesson]:
    graded = list(graded)
    wanted = {name for each in graded for name in each.grades} | {e.passage for e in restated}
    passages, rng = named_passages(snapshot, wanted), random.Random(seed)
    real = []
    for each in graded:
        known = [(passages[name], grade) for name, grade in each.grades.items() if name in passages]
        helpful, useless = ([k for k in known if (k[1] >= HELPS) == side] for side in (True, False))
        real.append(Lesson(whole_claim(each.window, (), None), helpful, useless))
    return real + [
        lesson
        for each in progress_bar(restated, "Finding like passages")
        if each.passage in passages
        for lesson in _restated(each, passages[each.passage], rng.choice(real).claim, snapshot, rng)
    ]
