"""How often speakers, debates or any other groups in a sentence table argue fallaciously."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import ASKING_ROLES, CORPUS_TYPES
from debatewatch.desk.archive import same_wording, wording
from debatewatch.desk.sample import FEWEST_ANSWERS, NO_FALLACY
from debatewatch.desk.study.intervals import Floats, estimate
from debatewatch.desk.study.sentence_table import SET_ASIDE, STORED_COLUMNS

log = logging.getLogger(__name__)

ANY_TYPE = "any"
MEASURES = ("expected", "flagged", "confirmed", "corrected", "labelled")
NEEDED = ("debate", "seq", "turn", "speaker", "role", "text", "words", "probability", "finding")
_FIELDS = ["type", "measure", "rate", "low", "high", "count", "words", "sentences", "turns"]
_FIELDS += ["debates", "reviewed"]
_OURS = {*STORED_COLUMNS, *_FIELDS, "year", "decade"}
# A longer turn, such as a speech or captions that name nobody, is resampled in pieces.
_LONGEST_TURN = 50

Mask = NDArray[np.bool_]


class _Measure(NamedTuple):
    """`covers` are the sentences that it knows about, and `counts` what each adds, for a type.

    Where it rests on those that a person `reviewed`, a group needs the `fewest` of them.
    """

    name: str
    covers: Mask
    counts: Callable[[str], Floats | None]
    one_case: Floats
    reviewed: Mask | None = None
    fewest: int = 1


def _is(types: pd.Series, kind: str) -> Floats:
    found = types.notna() & (types != NO_FALLACY) if kind == ANY_TYPE else types == kind
    counts: Floats = found.to_numpy(float)
    return counts


def _measures(table: pd.DataFrame) -> Iterator[_Measure]:
    def column(name: str) -> pd.Series:
        return table.get(name, pd.Series(None, table.index, object))

    def expected(kind: str) -> Floats | None:
        share = 1 if kind == ANY_TYPE else table.get(f"p_{kind}")
        return None if share is None else (table["probability"] * share).to_numpy(float)

    def corrected(kind: str) -> Floats:
        """Prediction-powered inference: each answer stands for `weight` of the model's errors."""
        model = np.zeros(len(table)) if (chances := expected(kind)) is None else chances
        return model + np.where(answered, weight * (_is(column("answer"), kind) - model), 0)

    def labelled(kind: str) -> Floats | None:
        return _is(column("label"), kind) if kind in (ANY_TYPE, *CORPUS_TYPES) else None

    everything, ones = np.ones(len(table), bool), np.ones(len(table))
    yield _Measure("expected", everything, expected, 0 * ones)
    yield _Measure("flagged", everything, lambda kind: _is(table["finding"], kind), ones)
    decided = column("review").isin(["confirmed", *SET_ASIDE]).to_numpy()
    reviewed = table["debate"].isin(table["debate"][decided]).to_numpy()
    confirmed = table["finding"].where(column("review") == "confirmed")
    yield _Measure("confirmed", reviewed, lambda kind: _is(confirmed, kind), ones, decided)
    weight, answered = column("sample_weight").to_numpy(float), column("answer").notna().to_numpy()
    yield _Measure("corrected", weight > 0, corrected, weight, answered, FEWEST_ANSWERS)
    yield _Measure("labelled", column("label").notna().to_numpy(), labelled, ones)


def _types(table: pd.DataFrame) -> list[str]:
    named = (table[name].dropna().unique() for name in ("finding", "answer") if name in table)
    return [*CORPUS_TYPES, *sorted(set().union(*named) - {NO_FALLACY, *CORPUS_TYPES})]


def _grouping(table: pd.DataFrame, name: str) -> pd.Series:
    """A column in any case, or the year or decade of the date."""
    if alike := [each for each in table if str(each).casefold() == name.casefold()]:
        return table[name if name in alike else alike[0]]
    if name in ("year", "decade") and "date" in table:
        year = table["date"].astype(str).str.extract(r"(?:^|\D)([12]\d{3})(?:\D|\d{4}$|$)")[0]
        if year.isna().any():
            raise DebatewatchError(
                f"The date of {table['debate'][year.isna()].iloc[0]} has no year. "
                "Write dates as 2016-09-26."
            )
        return year if name == "year" else year.str[:3] + "0s"
    known = ", ".join(map(str, [*table, "year", "decade"]))
    raise DebatewatchError(f"There is no column {name!r} to group by. There are: {known}.")


def _once_each(table: pd.DataFrame) -> pd.DataFrame:
    """Of two transcripts of one debate, the longer counts."""
    copies = []
    for _, day in table[["date", "debate", "text"]].groupby("date") if "date" in table else ():
        if day["debate"].nunique() == 1:
            continue
        kept: dict[str, set[str]] = {}
        for debate in day["debate"].value_counts().index:
            said = wording(day["text"][day["debate"] == debate])
            if first := next((x for x in kept if same_wording(said, kept[x])), None):
                log.warning("%s is left out, since it is the same debate as %s.", debate, first)
                copies.append(debate)
            else:
                kept[debate] = said
    return table[~table["debate"].isin(copies)]


def _counted(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    if missing := [name for name in NEEDED if name not in table]:
        raise DebatewatchError(
            f"The table has no column {', '.join(missing)}. Make it with `analyze --output`."
        )
    if (twice := table[table.duplicated(["debate", "seq"])]).size:
        raise DebatewatchError(
            f"The table has sentence {twice['seq'].iloc[0]} of {twice['debate'].iloc[0]} twice. "
            "Remove the repeated rows, or give each debate its own name."
        )
    if "model" in table and table["model"].nunique() > 1:
        models = ", ".join(table["model"].dropna().unique())
        log.warning(
            "These debates were analysed by different models (%s), so rates differ.", models
        )
    table = table.reset_index(drop=True)
    table = table if "debate" in by else _once_each(table)
    return table[~table["role"].isin(ASKING_ROLES)]


def _turn_numbers(table: pd.DataFrame) -> NDArray[np.intp]:
    first = table.groupby(["debate", "turn"])["seq"].transform("min")
    piece = (table["seq"] - first) // _LONGEST_TURN
    numbers: NDArray[np.intp] = table.groupby(["debate", "turn", piece]).ngroup().to_numpy()
    return numbers


def _full_name(said: pd.DataFrame) -> str | None:
    """The last in each debate, since a live debate's names are learned as it goes on."""
    names = said.groupby("debate", sort=False)["name"].last().dropna().unique()
    full = [name for name in names if " " in name] or list(names[:1])
    if len(full) > 1:
        log.warning("One speaker stands for %s. Group by name to part them.", " and ".join(full))
    return "; ".join(full) or None


def rates(
    table: pd.DataFrame, by: Sequence[str] = ("debate", "speaker"), *, types: bool = False
) -> pd.DataFrame:
    """A row for each group, type and measure that is known. Groups are in order of appearance."""
    by = list(dict.fromkeys(name.lower() if name.lower() in _OURS else name for name in by))
    if clash := [name for name in by if name in _FIELDS]:
        raise DebatewatchError(f"Cannot group by {clash[0]}. For each type's rate, use --types.")
    table = _counted(table, by)
    kinds = [ANY_TYPE, *(_types(table) if types else ())]
    measures = [each for each in _measures(table) if each.covers.any()]
    counted = [
        (k, each, c) for k in kinds for each in measures if (c := each.counts(k)) is not None
    ]
    keys = pd.DataFrame({name: _grouping(table, name) for name in by}, table.index)
    groups = keys.groupby(by or np.zeros(len(keys)), sort=False, dropna=False).ngroup()
    words, turns = table["words"].to_numpy(float), _turn_numbers(table)
    debates, named = pd.factorize(table["debate"])[0], "speaker" in by and "name" in table

    rows: list[dict[str, Any]] = []
    for group in groups.groupby(groups).indices.values():
        about = keys.iloc[group[0]].to_dict()
        about |= {"name": _full_name(table.iloc[group])} if named else {}
        for kind, measure, counts in counted:
            own = group[measure.covers[group]]
            read = None if measure.reviewed is None else int(measure.reviewed[own].sum())
            if not words[own].any() or (read is not None and read < measure.fewest):
                continue
            turn = np.unique(turns[own], return_inverse=True)[1]
            cases, said = (np.bincount(turn, x[own]).astype(float) for x in (counts, words))
            found = estimate(cases, said, measure.one_case[own].mean())
            sizes = int(words[own].sum()), len(own), turn.max() + 1, len(np.unique(debates[own]))
            values = kind, measure.name, *found, max(counts[own].sum(), 0), *sizes, read
            rows.append(about | dict(zip(_FIELDS, values, strict=True)))
    columns = list(dict.fromkeys([*by, *["name"] * named, *_FIELDS]))
    fractional = ["rate", "low", "high", "count"]
    result = pd.DataFrame(rows, columns=columns)
    result = result.astype(dict.fromkeys(fractional, float) | {"reviewed": "Int64"})
    return result.round(dict.fromkeys(fractional, 3))


def grouped_by(found: pd.DataFrame) -> list[str]:
    """The columns of `rates` that name a group."""
    return [name for name in found if name not in _FIELDS]
