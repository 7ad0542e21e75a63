"""Commands that make rates from stored debates, or from a table written by `analyze`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from debatewatch import study
from debatewatch.cli.options import as_json, print_json, print_text
from debatewatch.core.errors import DebatewatchError

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

_FILE = click.Path(dir_okay=False, path_type=Path)
_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def _table(sources: tuple[str, ...]) -> "pd.DataFrame":
    import pandas as pd

    from debatewatch.desk.study.table_files import read_table

    files = [x for x in sources if x.lower().endswith(_TABLE_ENDINGS) or Path(x).is_file()]
    tables = [read_table(Path(each)) for each in files]
    if (ids := [each for each in sources if each not in files]) or not files:
        tables.append(study.stored_table(*ids))
    if len(tables) > 1:
        tables = [x.assign(date=x["date"].astype(str)) if "date" in x else x for x in tables]
    return pd.concat(tables, ignore_index=True)


def _print_rates(found: "pd.DataFrame") -> None:
    from tabulate import tabulate

    from debatewatch.desk.report import chart

    drawn, lines = chart(found, most=len(found)), []
    for kind, groups in drawn.groups.items():
        for key, own in groups.items():
            cells = (
                "-"
                if (each := own.get(measure)) is None
                else f"{each['rate']:.1f}"
                + ("" if each["low"] is None else f" ({each['low']:.1f} to {each['high']:.1f})")
                for measure in drawn.measures
            )
            lines.append([*key, kind, f"{next(iter(own.values()))['words']:,}", *cells])
    header = [*drawn.by, "type", "words", *drawn.measures]
    for line in tabulate(lines, header, missingval="?", disable_numparse=True).splitlines():
        print_text(line)
    log.info("Sentences in each 1,000 words, with 95% intervals that resample turns.")


@click.command()
@click.argument("sources", nargs=-1, metavar="[TABLE_OR_ID]...")
@click.option(
    "--by",
    multiple=True,
    default=("debate", "speaker"),
    metavar="COLUMN",
    help="Group by any column of the table, or by year or decade. May be repeated.",
)
@click.option("--types", is_flag=True, help="Give each type's rate too.")
@click.option("--sample", type=_FILE, help="A filled-in sheet from `sample`, to correct the rates.")
@click.option("--output", type=_FILE, help="A .csv, .xlsx, .parquet, .jsonl or .html to write.")
@as_json
def rates(
    sources: tuple[str, ...],
    by: tuple[str, ...],
    types: bool,
    sample: Path | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Give rates for each 1,000 words, with intervals. By default, of every stored debate."""
    from debatewatch.desk.exports import format_of, write_table, writing
    from debatewatch.desk.report import chart
    from debatewatch.desk.study.frames import frame_rows
    from debatewatch.desk.views import render

    format = output and format_of(output, html=True)
    if output and output.resolve() in {Path(each).resolve() for each in (*sources, sample) if each}:
        raise DebatewatchError(f"{output} is being read. Give the rates another name.")
    found = study.rates(_table(sources), by=by, types=types, sample=sample)
    if output and format:
        with writing(output) as file:
            if format == "html":
                file.write(render("reports/rates-file.html", chart=chart(found)).encode())
            else:
                write_table(*frame_rows(found), format, file)
    if as_json:
        for row in frame_rows(found)[0]:
            print_json(row | {"date": str(row["date"])} if "date" in row else row)
    elif not output:
        _print_rates(found)


@click.command()
@click.argument("table", type=_FILE)
@click.option("--size", type=click.IntRange(20), default=400, help="How many sentences to draw.")
@click.option("--output", type=_FILE, required=True, help="A new .xlsx or .csv to fill in.")
def sample(table: Path, size: int, output: Path) -> None:
    """Draw a random sample of a table's sentences, whose answers correct its rates."""
    from debatewatch.desk.exports import format_of, write_table, writing
    from debatewatch.desk.study.frames import frame_rows
    from debatewatch.desk.study.sample_sheet import sample_sheet
    from debatewatch.desk.study.table_files import read_table

    format = format_of(output)
    if output.exists():
        raise DebatewatchError(f"{output} exists, and may hold answers. Give another name.")
    sheet = sample_sheet(read_table(table), size)
    with writing(output) as file:
        write_table(*frame_rows(sheet), format, file)
    log.info("From the top, fill in `answer` with a type of fallacy or `none`, and skip nothing.")
    log.info("Then: debatewatch rates %s --sample %s", table, output)


COMMANDS = (rates, sample)
