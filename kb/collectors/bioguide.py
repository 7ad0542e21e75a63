"""Members of Congress, from the Biographical Directory's bulk download."""

import itertools
import json
import zipfile
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from debatewatch.core.errors import DebatewatchError
from debatewatch.kb.collectors.hindsight import latest_year
from debatewatch.kb.documents import Document

_FIRST_YEAR = 1933


def _profiles(folder: Traversable) -> Iterator[dict[str, Any]]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _profiles(entry)
        elif entry.name.endswith(".json") and not entry.name.startswith("."):
            try:
                profile = json.loads(entry.read_bytes())
            except ValueError:
                raise DebatewatchError(f"{entry} is not JSON.") from None
            yield profile.get("data", profile)


def _stages(biography: str) -> Iterator[tuple[int, str]]:
    """A career's clauses, grouped by the year from which each could be known."""
    clauses = [clause.strip() for clause in biography.split(";")]
    years = [latest_year(clause) or 0 for clause in clauses]
    known = list(itertools.accumulate(years, max))
    # A clause with no year waits for the next dated one. The first sums up the whole career.
    for index in reversed(range(len(clauses) - 1)):
        known[index] = known[index] if years[index] else known[index + 1]
    known[0] = known[-1]
    for year, group in itertools.groupby(
        sorted(zip(known, clauses, strict=True), key=lambda c: c[0]), lambda c: c[0]
    ):
        yield year, "; ".join(clause for _, clause in group)


def biographies(download: Path) -> Iterator[Document]:
    """`download` is the directory's ZIP, or a folder of its JSON files."""
    if not download.is_dir() and not zipfile.is_zipfile(download):
        raise DebatewatchError(f"{download} is neither a ZIP file nor a folder.")
    for profile in _profiles(download if download.is_dir() else zipfile.Path(download)):
        biography, member = profile.get("profileText") or "", profile.get("usCongressBioId")
        if not member or (latest_year(biography) or 0) < _FIRST_YEAR:
            continue
        given = profile.get("nickName") or profile.get("givenName", "")
        name = f"{given} {profile.get('familyName', '')}"
        for year, text in _stages(biography):
            yield Document(
                collection="people",
                id=f"bioguide/{member}/{year}",
                title=name,
                text=text,
                source="Biographical Directory of the United States Congress",
                url=f"https://bioguide.congress.gov/search/bio/{member}",
                date=str(year),
                country="US",
                license="Public domain",
                hindsight=True,
            )
