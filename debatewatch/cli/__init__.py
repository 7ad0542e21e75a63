"""The command line. Commands import what they need when run, which keeps `--help` instant."""

import logging
import os
import sys

import click

from debatewatch.cli import (
    bench,
    cluster,
    evaluate,
    explain,
    files,
    knowledge,
    live,
    replay,
    servers,
    store,
    study,
    sweep,
    train,
    transcript,
)
from debatewatch.core.errors import DebatewatchError

_EXTRA_MODULES = "model2vec peft ray sentence_transformers sklearn spacy torch transformers".split()


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="debatewatch")
def cli() -> None:
    """Follows a political debate and flags possible fallacies, with evidence dated before it."""


for command in (
    *replay.COMMANDS,
    *servers.COMMANDS,
    *store.COMMANDS,
    *files.COMMANDS,
    *study.COMMANDS,
    *train.COMMANDS,
    transcript.transcript,
    live.live,
    explain.explain,
    knowledge.kb,
    evaluate.evaluate,
    sweep.sweep,
    cluster.cluster,
    bench.bench,
):
    cli.add_command(command)


def _configure_output() -> None:
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    logging.getLogger("debatewatch").setLevel(logging.INFO)
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]


def main(command: click.Command = cli, name: str = "debatewatch") -> None:
    _configure_output()
    # With Milvus open, gRPC's fork handler can abort the processes that Ray starts (grpc#43055).
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    try:
        command(prog_name=name)
    except DebatewatchError as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA_MODULES:
            raise
        sys.exit(f'Error: this needs {error.name}. In the checkout, run: pip install ".[train]"')


def sweep_main() -> None:
    main(sweep.sweep, "sweep")
