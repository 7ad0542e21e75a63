"""Commands that list and delete stored debates."""

import logging

import click

from debatewatch.cli.options import as_json, print_json, print_text

log = logging.getLogger(__name__)


@click.command()
@as_json
def debates(as_json: bool) -> None:
    """List the stored debates. Only a finished one is whole."""
    from tabulate import tabulate

    from debatewatch.settings import load_settings
    from debatewatch.streams.store.database import Database
    from debatewatch.streams.store.debates import debate_ids, get_debate, health

    database, rows = Database(load_settings().home), []
    for id in debate_ids(database):
        run, report = get_debate(database, id), health(database, id)
        rows.append(
            {"id": id, "date": str(run.date), "state": report.state, "sentences": report.analysed}
            | {"waiting": report.lag, "errors": report.errors}
        )
        if as_json:
            analysed_with = {"model": run.model, "threshold": run.threshold, "kb": run.kb}
            print_json(rows[-1] | {"reason": report.reason, "run": run.run} | analysed_with)
    if not as_json:
        table = tabulate(rows, headers="keys", disable_numparse=True) if rows else ""
        print_text(table or "No debate is stored yet. Try: debatewatch demo")


@click.command()
@click.argument("id")
@click.option("--yes", is_flag=True, help="Do not ask, even if editors have reviewed it.")
def delete(id: str, yes: bool) -> None:
    """Delete a stored debate: its words, results, reviews and errors."""
    from debatewatch.desk.reviews import history
    from debatewatch.settings import load_settings
    from debatewatch.streams.store.database import Database
    from debatewatch.streams.store.debates import delete_debate

    database = Database(load_settings().home)
    if not yes and (decisions := len(history(database, id))):
        question = f"{id!r} has {decisions} decisions by editors. Delete them too (--yes)?"
        click.confirm(question, abort=True, err=True)
    delete_debate(database, id)
    log.info("Deleted %s.", id)


COMMANDS = (debates, delete)
