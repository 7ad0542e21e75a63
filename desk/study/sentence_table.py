"""The tidy table: a row for each sentence of any number of debates. See docs/studies.md."""

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence

from debatewatch.core.corpora.casts import party_of
from debatewatch.core.records import ASKING_ROLES, CORPUS_TYPES, Result
from debatewatch.desk import reviews
from debatewatch.desk.flags import Flag, flags_by_line, reviewed_flags
from debatewatch.desk.labels import read_labels
from debatewatch.desk.lines import Line, lines_between
from debatewatch.desk.sample import FEWEST_ANSWERS, NO_FALLACY, usable_answers
from debatewatch.desk.study.frames import Row
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import get_debate
from debatewatch.streams.store.results import read_results

COLUMNS = {
    "debate": "string",
    "date": "date32",
    "seq": "int64",
    "turn": "int64",
    "speaker": "string",
    "name": "string",
    "role": "string",
    "start": "float64",
    "end": "float64",
    "text": "string",
    "words": "int64",
    "finding": "string",
    "probability": "float64",
    "priority": "float64",
    "checkable": "float64",
    "flagged": "bool",
    "flag_start": "int64",
    **{f"p_{name}": "float64" for name in CORPUS_TYPES},
    "type": "string",
    "question": "string",
    "relations": "string",
    "evidence": "string",
    "evidence_status": "string",
    "explanation": "string",
    "second_reading": "string",
    "model": "string",
    "kb": "string",
    "version": "int32",
}
STORED_COLUMNS = COLUMNS | {
    "party": "string",
    "heard_as": "string",
    "review": "string",
    "reviewed_type": "string",
    "reviewed_speaker": "string",
    "answer": "string",
    "sample_weight": "float64",
    "label": "string",
}
SET_ASIDE = ("dismissed", "retracted")
_WORD = re.compile(r"\w\S*")


def _counted(rows: Iterable[Row], date: datetime.date) -> Iterator[Row]:
    """Adds what a rate needs to one debate's rows."""
    turn, speaker = -1, object()
    for row in rows:
        turn, speaker = turn + (row["speaker"] != speaker), row["speaker"]
        row.update(date=date, turn=turn, words=len(_WORD.findall(row["text"])))
        yield row


def result_rows(results: Iterable[Result], date: datetime.date) -> Iterator[Row]:
    """Of one debate that is not stored."""
    rows = (
        each.model_dump(mode="json") | {"finding": each.type if each.flagged else NO_FALLACY}
        for each in results
    )
    return _counted(rows, date)


def _finding(line: Line, flag: Flag | None) -> str:
    """The type of the flag that stands on this sentence."""
    if flag is None:
        return NO_FALLACY if line.flag_start is None else line.type
    stands = flag.state == "confirmed" or line.flag_start is not None
    return flag.type if stands and flag.state not in SET_ASIDE else NO_FALLACY


def desk_rows(database: Database, debate: str) -> Iterator[Row]:
    """All that the editors can change, and enough for a rate. It is quick to read."""
    date, lines = get_debate(database, debate).date, lines_between(database, debate)
    any_review = reviews.standing(database, debate)
    reviewed = flags_by_line(reviewed_flags(database, debate)) if any_review else {}
    labels, answers = read_labels(database, debate), usable_answers(database, debate, lines)
    weight = None
    if len(answers) >= FEWEST_ANSWERS:
        weight = sum(line.role not in ASKING_ROLES for line in lines) / len(answers)

    def row(line: Line) -> Row:
        flag = reviewed.get(line.seq)
        return {
            "debate": debate,
            "seq": line.seq,
            "speaker": line.speaker,
            "name": line.name,
            "role": line.role,
            "text": line.text,
            "probability": line.probability,
            "flagged": line.flag_start is not None,
            "flag_start": line.flag_start,
            "finding": _finding(line, flag),
            "party": party_of(date, line.speaker),
            "heard_as": line.heard_as,
            "review": flag and flag.state,
            "reviewed_type": flag and flag.type,
            "reviewed_speaker": line.speaker if line.speaker != line.heard_as else None,
            "answer": answers.get(line.seq),
            "sample_weight": weight,
            "label": (labels[line.seq] or NO_FALLACY) if line.seq in labels else None,
        }

    return _counted(map(row, lines), date)


def stored_rows(database: Database, debates: Sequence[str]) -> Iterator[Row]:
    """Each result whole, as the editors have corrected it."""
    for debate in debates:
        corrected = {row["seq"]: row for row in desk_rows(database, debate)}
        for result in read_results(database, debate):
            # A running debate may have moved on between the two readings.
            if result.seq in corrected and corrected[result.seq]["text"] == result.text:
                row = result.model_dump(mode="json") | corrected[result.seq]
                if result.question and (asked := corrected.get(result.question.seq)):
                    row["question"]["speaker"] = asked["speaker"]
                yield row
