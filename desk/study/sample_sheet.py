"""The random sample of a table that is not stored: a sheet to fill in, and its answers."""

from pathlib import Path

import pandas as pd

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import FALLACY_TYPES
from debatewatch.desk.sample import FEWEST_ANSWERS, NO_FALLACY, shuffled
from debatewatch.desk.study.table_files import read_table

_BEFORE, _AFTER = 4, 1
_OTHER_TYPE = "other"


def _in_order(table: pd.DataFrame) -> tuple[pd.DataFrame, list[int]]:
    """The table as it was spoken, however it has been sorted since, and its rows as drawn."""
    spoken = table.reset_index(drop=True).sort_values(["debate", "seq"])
    said = spoken[["debate", "role", "text"]].itertuples(index=False)
    return spoken, [place for place, _ in shuffled(said)]


def sample_sheet(table: pd.DataFrame, size: int) -> pd.DataFrame:
    """Each sentence in its context. Nothing of the model's is shown, lest it sway the answer."""
    spoken, order = _in_order(table)
    quoted = (spoken["speaker"].fillna("?").astype(str) + ": " + spoken["text"]).tolist()
    debates = spoken["debate"].tolist()

    def passage(place: int, first: int, last: int) -> str:
        nearby = range(max(place + first, 0), min(place + last + 1, len(quoted)))
        return "\n".join(quoted[each] for each in nearby if debates[each] == debates[place])

    drawn = order[:size]
    sheet = spoken.iloc[drawn].assign(
        before=[passage(place, -_BEFORE, -1) for place in drawn],
        after=[passage(place, 1, _AFTER) for place in drawn],
        answer=pd.array([None] * len(drawn), "string"),
    )
    return sheet[["debate", "seq", "before", "speaker", "text", "answer", "after"]]


def _keys(rows: pd.DataFrame) -> list[tuple[int, str]]:
    """Without the debate's name, which a spreadsheet may have taken for a date."""
    letters = (
        "".join(x for x in str(text) if x.isascii() and x.isalnum()) for text in rows["text"]
    )
    return list(zip(rows["seq"], letters, strict=True))


def _read_answers(path: Path, table: pd.DataFrame) -> dict[tuple[int, str], str | None]:
    sheet = read_table(path, ("seq", "text", "answer"), "Make it with `debatewatch sample`.")
    known = dict.fromkeys([NO_FALLACY, *FALLACY_TYPES, *table["finding"].dropna(), _OTHER_TYPE])
    if (odd := sheet["answer"].notna() & ~sheet["answer"].isin(list(known))).any():
        raise DebatewatchError(
            f"{path} has the answer {sheet['answer'][odd].iloc[0]!r} in row {odd.idxmax()}. "
            f"Use one of: {', '.join(known)}."
        )
    answers = (None if pd.isna(each) else each for each in sheet["answer"])
    return dict(zip(_keys(sheet), answers, strict=True))


def with_answers(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The table with the sheet's answers, in place of any that it had."""
    given, (spoken, order) = _read_answers(path, table), _in_order(table)
    drawn = spoken.iloc[order]
    keys = _keys(drawn)
    # Two debates can have the same words at the same place, and an answer is for the first drawn.
    in_sheet, answers = set(given), [given.pop(key, None) for key in keys]
    usable = [*answers, None].index(None)
    if any(answers[usable:]):
        gap = drawn.iloc[usable]
        raise DebatewatchError(
            f"{path} has no answer for sentence {gap['seq']} of {gap['debate']}, "
            "but has later ones. A sample with gaps is not random. "
            + ("Answer it." if keys[usable] in in_sheet else "Was it drawn from another table?")
        )
    if usable < FEWEST_ANSWERS:
        raise DebatewatchError(
            f"{path} answers {usable} of this table's sentences. Answer {FEWEST_ANSWERS} or more."
        )
    answer = pd.Series(answers[:usable], drawn.index[:usable])
    return table.reset_index(drop=True).assign(answer=answer, sample_weight=len(order) / usable)
