"""The options of commands that run servers, and the two commands that only serve."""

import functools
import sys
from typing import TYPE_CHECKING, Any

import click

from debatewatch.cli.options import Command, stacked

if TYPE_CHECKING:
    from debatewatch.runner import Servers
    from debatewatch.settings import Settings
    from debatewatch.streams.runs import Intent

PORT = click.IntRange(1, 65535)


def server_options(command: Command) -> Command:
    return stacked(
        click.option("--host", default="127.0.0.1", help="Beyond loopback, set DEBATEWATCH_TOKEN."),
        click.option("--port", type=PORT, help="The dashboard's.  [default: 8501, or a free one]"),
        click.option("--metrics-port", type=PORT, help="Serve Prometheus metrics."),
        click.option("--no-browser", is_flag=True, help="Do not open a browser."),
    )(command)


def stream_options(command: Command) -> Command:
    return stacked(
        click.option("--no-dashboard", is_flag=True, help="Exit when the debate ends."),
        click.option("--replace", is_flag=True, help="Discard the results stored under this id."),
        click.option("--reanalyse", is_flag=True, help="Keep its words, and analyse them again."),
        click.option("--no-worker", is_flag=True, help="On Kafka, leave the analysis to workers."),
        server_options,
    )(command)


def chosen_intent(options: dict[str, Any]) -> "Intent":
    """Takes out of `options` what to do with a debate that is already stored."""
    intents: tuple[Intent, ...] = ("replace", "reanalyse", "append")
    given = [name for name in intents if options.pop(name, False)]
    if len(given) > 1:
        raise click.UsageError(f"Choose one of --{' and --'.join(given)}.")
    return given[0] if given else "resume"


def chosen_servers(settings: "Settings", options: dict[str, Any]) -> "Servers":
    """Takes the server options out of `options`."""
    from debatewatch.dashboard.launcher import choose_port
    from debatewatch.runner import Servers
    from debatewatch.streams.listener import Listener

    listener = functools.partial(
        Listener, host=options.pop("host"), token=settings.token.get_secret_value()
    )
    port, metrics_port = options.pop("port"), options.pop("metrics_port")
    shown = not options.pop("no_dashboard", False)
    return Servers(
        dashboard=choose_port(listener(port or 0)) if shown else None,
        metrics=listener(metrics_port) if metrics_port else None,
        open_browser=not options.pop("no_browser") and sys.stderr.isatty(),
    )


@click.command()
@server_options
def dashboard(**options: Any) -> None:
    """Serve the dashboard over the stored debates."""
    from debatewatch.runner import show_dashboard
    from debatewatch.settings import load_settings

    settings = load_settings()
    show_dashboard(settings, chosen_servers(settings, options))


@click.command()
def worker() -> None:
    """Add capacity to the agents on Kafka."""
    from debatewatch.runner import run_worker
    from debatewatch.settings import load_settings

    run_worker(load_settings())


COMMANDS = (dashboard, worker)
