"""`debatewatch sweep`, which is also the `sweep` script that `ray job submit` runs."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from debatewatch.cli.options import as_json, print_json, print_text

if TYPE_CHECKING:
    from debatewatch.core.sweep_reports import Table

_SHARE = click.FloatRange(0, 1)
_TASKS = ["detection", "classification", "relations", "propaganda"]


def _print_tables(tables: Iterable["Table"], as_json: bool) -> None:
    from tabulate import tabulate

    for table in tables:
        if as_json:
            print_json(table.model_dump())
        else:
            drawn = tabulate(table.rows, "keys", "github", disable_numparse=True)
            print_text(f"\n## {table.title}\n\n{table.note}\n\n{drawn}")


@click.command()
@click.option(
    "--preset",
    type=click.Choice(
        ["smoke", "cpu", "retrieval", "queries", "queries-cpu", "paper"], case_sensitive=False
    ),
    default="smoke",
)
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A TOML file of changes to the preset.",
)
@click.option("--protocol", type=click.Choice(["paper", "live"], case_sensitive=False))
@click.option("--task", "tasks", type=click.Choice(_TASKS, case_sensitive=False), multiple=True)
@click.option("--exhaustive", is_flag=True, help="No early stopping, and no grouping by length.")
@click.option("--name", help="Of the report.  [default: the preset's or the file's]")
@click.option("--storage", help="A folder or bucket that every node reaches.")
@click.option("--encoder-gpus", type=_SHARE, help="For each trial.  [default: 0.5, if any]")
@click.option("--decoder-gpus", type=_SHARE, help="For each trial.  [default: 1, if any]")
@click.option("--trust", "trusted", multiple=True, metavar="MODEL", help="Let it run its own code.")
@click.option("--plan", is_flag=True, help="Print the models, trials and cost, and start nothing.")
@as_json
def sweep(
    preset: str, config: Path | None, name: str | None, plan: bool, as_json: bool, **given: Any
) -> None:
    """Run the paper's experiment on Ray. The same command resumes a stopped sweep."""
    from debatewatch.core.sweep_reports import NAME
    from debatewatch.ray_jobs.sweep.experiment import load_experiment
    from debatewatch.settings import load_settings

    chosen = {key: given.pop(key) for key in ("protocol", "tasks", "exhaustive")}
    changes = {key: value for key, value in chosen.items() if value}
    experiment = load_experiment(preset, config, changes)
    if plan:
        from debatewatch.ray_jobs.sweep.search.plan import plan as planned

        _print_tables(planned(experiment), as_json)
        return
    # Options show in the name, so that a narrower run does not replace a whole one's report.
    marks = [chosen["protocol"], *chosen["tasks"], chosen["exhaustive"] and "exhaustive"]
    name = name or "-".join([config.stem if config else preset, *filter(None, marks)])
    if not NAME.fullmatch(name):
        raise click.UsageError(
            f"{name!r} cannot name a sweep. Give --name up to 100 letters, digits, dots and dashes."
        )
    from debatewatch.ray_jobs.sweep.run import Surroundings, run_sweep

    settings = load_settings()
    around = Surroundings(
        settings.home, settings.data, settings.live_model, settings.location, **given
    )
    report = run_sweep(name, experiment, around)
    _print_tables(report.tables, as_json)
    click.echo(f"\n{report.summary}", err=True)
