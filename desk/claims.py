"""The sentences that state a checkable fact, and the earlier fact checks that they match."""

from collections.abc import Container, Iterable

from debatewatch.core.evidence import GOOD_MATCH
from debatewatch.core.records import ASKING_ROLES, Evidence
from debatewatch.desk.flags import Flag
from debatewatch.desk.lines import Line
from debatewatch.streams.store.database import Database

LIKELY_CHECKABLE = 0.5


def fact_checks(database: Database, debate: str) -> dict[int, Evidence]:
    """Each sentence's best, if it is a good match: the queue shows its rating without its claim."""
    rows = database.query(
        """SELECT seq, value FROM results JOIN details USING (id), json_each(result, '$.evidence')
        WHERE debate = ? AND instr(result, 'fact_check')
            AND json_extract(value, '$.kind') = 'fact_check' AND json_extract(value, '$.score') >= ?
        ORDER BY json_extract(value, '$.score')""",
        debate,
        GOOD_MATCH,
    )
    return {seq: Evidence.model_validate_json(check) for seq, check in rows}


def claims(lines: Iterable[Line], checked: Container[int]) -> list[Flag]:
    """Those already fact-checked come first, and then the most checkable."""
    found = [
        line
        for line in lines
        if line.role not in ASKING_ROLES
        and (line.seq in checked or (line.checkable or 0) >= LIKELY_CHECKABLE)
    ]
    found.sort(key=lambda line: (line.seq not in checked, -(line.checkable or 0)))
    return [Flag((line,)) for line in found]
