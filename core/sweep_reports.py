"""A sweep's report, as the sweep writes it and the dashboard and `promote` read it."""

import re
from pathlib import Path
from typing import Literal

from debatewatch.core.formats import FILE_NAME, Manifest
from debatewatch.core.records import Record

REPORT_FOLDER = "report"
NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)


class Table(Record):
    title: str
    note: str = ""
    rows: list[dict[str, str]]


class SweepReport(Manifest):
    """`best_encoder` is the one with the best mean dev score on detection."""

    format: Literal[1] = 1
    summary: str
    tables: list[Table]
    best_encoder: str | None


def report_folder(home: Path, name: str) -> Path:
    return home / "sweeps" / name / REPORT_FOLDER


def reported_sweeps(home: Path) -> list[str]:
    """The newest first."""
    files = (home / "sweeps").glob(f"*/{REPORT_FOLDER}/{FILE_NAME}")
    return [file.parent.parent.name for file in sorted(files, key=lambda f: -f.stat().st_mtime)]
