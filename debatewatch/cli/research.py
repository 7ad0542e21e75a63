"""Commands that train and measure. They need the `train` extra."""

import logging
import signal
from pathlib import Path
from typing import Any

import click

from core.errors import DebatewatchError
from debatewatch.cli.options import as_json, print_json

log = logging.getLogger(__name__)

_FOLDER = click.Path(file_okay=False, path_type=Path)
_MEASURES = {
    "average_precision": "AP",
    "f1": "F1",
    "precision_at_20": "P@20",
    "type_macro_f1": "type macro-F1",
    "calibration_error": "calibration error",
    "relation_f1": "relation F1",
}


@click.command()
@click.argument("part", type=click.Choice(["detector", "search", "retriever"]), default="detector")
@click.option("--output", type=_FOLDER, help="[default: DEBATEWATCH_HOME/models/PART]")
@click.option("--base", help="A BERT- or RoBERTa-style hub model to start from.")
@click.option("--epochs", type=click.IntRange(1))
@click.option("--seed", type=int)
def train(part: str, output: Path | None, **chosen: Any) -> None:
    """Train on the corpus. A stopped run of the detector resumes.

    detector is the relation and fallacy model, search the default embedder and rerankers, and
    retriever a sentence embedder adapted to debates.
    """
    from core.corpora.elecdeb import Archive
    from debatewatch.settings import load_settings

    settings = load_settings()
    output = output or settings.home / "models" / part
    if output.exists() and any(output.iterdir()):
        raise DebatewatchError(f"{output} is not empty. Delete it, or give another --output.")
    if part == "detector":
        from ray_jobs.training import pipeline
        from ray_jobs.training.recipe import Recipe

        recipe = Recipe(**{name: value for name, value in chosen.items() if value is not None})
        pipeline.train(Archive(settings.data), recipe, output, settings.home / "checkpoints")
        log.info("To use it, set DEBATEWATCH_MODEL=%s", output)
    elif part == "retriever":
        from ray_jobs.training.retriever import related_pairs, train_retriever

        base = chosen["base"] or "sentence-transformers/all-MiniLM-L6-v2"
        train_retriever(related_pairs(Archive(settings.data)), base, chosen["epochs"] or 1, output)
        log.info("To use it, set DEBATEWATCH_EMBEDDER=%s and run kb build", output)
    else:
        from ray_jobs.training.retrieval_models import make_retrieval_models

        make_retrieval_models(output)
        log.info("Wrote %s. The package keeps its own copy in kb/weights.", output)


def _figure(measure: dict[str, float]) -> str:
    interval = f" ({measure['low']:.3f} to {measure['high']:.3f})" if "low" in measure else ""
    return f"{measure['value']:.3f}{interval}"


@click.command()
@click.option("--split", type=click.Choice(["dev", "test", "reserved"]), default="test")
@click.option("--with-evidence", is_flag=True, help="Also measure what retrieval would add.")
@as_json
def evaluate(split: Any, with_evidence: bool, as_json: bool) -> None:
    """Score the model by the live protocol, beside the simple baselines."""
    from core.corpora.elecdeb import Archive
    from debatewatch.settings import load_settings
    from ray_jobs.evaluation import live

    settings = load_settings().model_copy(update={"evidence": with_evidence})
    rows = live.evaluate(Archive(settings.data), settings.analysis(), split)
    log.info(
        "Live protocol, %s split: %d sentences, %d fallacious. Intervals are 95%%.",
        *(split, rows[0]["sentences"], rows[0]["fallacious"]),
    )
    for row in rows:
        if as_json:
            print_json(row)
        else:
            click.echo(row["system"])
            for name in (name for name in _MEASURES if name in row):
                click.echo(f"    {_MEASURES[name]:<18} {_figure(row[name])}")


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=6379, help="Ray's own.")
@click.option("--job-port", type=click.IntRange(1, 65535), default=8265, help="For ray job submit.")
def cluster(port: int, job_port: int) -> None:
    """Run a one-machine Ray cluster, on loopback and behind a token, until Ctrl-C."""
    import shlex

    from debatewatch.settings import load_settings
    from ray_jobs.cluster import start_head, token_file

    home = load_settings().home
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with start_head(home, port, job_port) as head:
        log.info("Ray takes about 20 seconds to start. To submit jobs from another shell, set:")
        token = shlex.quote(str(token_file(home)))
        click.echo(f"export RAY_API_SERVER_ADDRESS=http://127.0.0.1:{job_port}")
        click.echo(f"export RAY_AUTH_MODE=token RAY_AUTH_TOKEN_PATH={token}")
        try:
            head.wait()
            raise DebatewatchError("Ray stopped by itself. Its messages are above.")
        except KeyboardInterrupt:
            head.terminate()


COMMANDS = (train, evaluate, cluster)
