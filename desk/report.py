"""Rates and whole debates as HTML: for the dashboard, and as files that stand alone."""

import collections
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from debatewatch.desk.flags import flags, flags_by_line
from debatewatch.desk.lines import lines_between
from debatewatch.desk.study.frames import Row, flat, frame_rows
from debatewatch.desk.study.rates import ANY_TYPE, MEASURES, grouped_by, rates
from debatewatch.desk.study.sentence_table import SET_ASIDE, STORED_COLUMNS, stored_rows
from debatewatch.desk.views import flag_details, render
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import Debate, health


class Chart(NamedTuple):
    """`groups` has each group's rate by type and measure. A full bar is `scale` long."""

    by: list[str]
    measures: list[str]
    groups: dict[str, dict[tuple[Any, ...], dict[str, Row]]]
    scale: dict[str, float]
    left_off: int


def chart(found: pd.DataFrame, always: Sequence[str] = (), most: int = 200) -> Chart:
    """The measures in `always` have a column even where nothing is known, which says why."""
    by = grouped_by(found)
    groups: dict[str, dict[tuple[Any, ...], dict[str, Row]]] = collections.defaultdict(dict)
    for row in frame_rows(found)[0]:
        key = tuple(row[name] for name in by)
        groups[row["type"]].setdefault(key, {})[row["measure"]] = row
    longest = found[["rate", "high"]].max(axis=1).clip(lower=0.1)
    of_any = found["type"] == ANY_TYPE
    return Chart(
        by=by,
        measures=[each for each in MEASURES if each in {*always, *found["measure"]}],
        groups={kind: dict(list(own.items())[:most]) for kind, own in groups.items()},
        scale={kind: longest[of_any == (kind == ANY_TYPE)].max() for kind in groups},
        left_off=max(len(groups.get(ANY_TYPE, ())) - most, 0),
    )


def overview(database: Database, debate: str) -> dict[str, Any]:
    """What the speakers page and the report both show."""
    table = pd.DataFrame(map(flat, stored_rows(database, [debate])), columns=[*STORED_COLUMNS])
    found = flags(database, debate)
    return {
        "state": health(database, debate).state,
        "lines": lines_between(database, debate),
        "standing": [flag for flag in found if flag.state not in SET_ASIDE],
        "decided": sum(not flag.waiting for flag in found),
        "models": table["model"].dropna().unique().tolist(),
        "kbs": table["kb"].dropna().unique().tolist(),
        "chart": chart(rates(table, ["speaker"], types=True), always=["confirmed"]),
    }


def report(database: Database, debate: Debate) -> str:
    shown = overview(database, debate.id)
    details = [(x, flag_details(database, debate.id, x)) for x in shown["standing"]]
    spoken = sorted(details, key=lambda each: each[0].seq)
    return render(
        "report.html",
        **shown,
        debate=debate,
        confirmed=[each for flag, each in spoken if not flag.waiting],
        waiting=[each for flag, each in details if flag.waiting],
        flags=flags_by_line(shown["standing"]),
        address=lambda _, seq: f"#s{seq}",
    )
