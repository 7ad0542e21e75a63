"""Commands that make models and put them to use. They need the `train` extra."""

import functools
import logging
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from debatewatch.cli.evaluate import labelled_option
from debatewatch.core.errors import DebatewatchError

if TYPE_CHECKING:
    from debatewatch.settings import Settings

log = logging.getLogger(__name__)

_FOLDER = click.Path(file_okay=False, path_type=Path)


def _usable(settings: "Settings", base: str) -> str:
    from debatewatch.ray_jobs.training.base_model import usable_base

    return usable_base(base, settings.home / "models" / "bases")


def _detector(
    settings: "Settings",
    output: Path,
    reviews: bool = False,
    labelled: tuple[Path, ...] = (),
    **chosen: Any,
) -> str:
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.own_labels import labelled_table, reviewed_debates
    from debatewatch.ray_jobs.training.detector import pipeline
    from debatewatch.ray_jobs.training.recipe import Recipe

    own = [debate for table in labelled for debate in labelled_table(table)]
    own += reviewed_debates(settings.home) if reviews else []
    work = settings.home / "checkpoints"
    pipeline.train(Archive(settings.data), Recipe(**chosen), output, work, own)
    return f"debatewatch promote {output}"


def _explainer(settings: "Settings", output: Path, **chosen: Any) -> str:
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.ray_jobs.training.explainer import ExplainerRecipe, train_explainer
    from debatewatch.ray_jobs.training.explainer_lessons import training_lessons

    lessons = training_lessons(Archive(settings.data))
    train_explainer(lessons, ExplainerRecipe(**chosen), output, settings.home / "checkpoints")
    return f"set DEBATEWATCH_EXPLAINER={output}"


def _prompted(settings: "Settings", output: Path, **chosen: Any) -> str:
    from debatewatch.core.corpora.arguments import flee_the_flaw
    from debatewatch.core.folders import publishing
    from debatewatch.ray_jobs.training.language_model import LanguageModel
    from debatewatch.ray_jobs.training.loop import run_folder
    from debatewatch.ray_jobs.training.prompted import fine_tune
    from debatewatch.ray_jobs.training.recipe import Adaptation

    recipe = Adaptation(**{"base": "HuggingFaceTB/SmolLM2-135M-Instruct", "epochs": 3} | chosen)
    model, arguments = LanguageModel(recipe.base), flee_the_flaw(settings.data, "Train")
    checkpoint = run_folder(settings.home / "checkpoints", recipe, arguments) / "adapter.pt"
    fine_tune(
        model, arguments, "nl2", epochs=recipe.epochs, seed=recipe.seed, checkpoint=checkpoint
    )
    with publishing(output) as draft:
        model.save(draft)
    return f"debatewatch explain --model {output} --type false_cause TEXT"


def _retriever(settings: "Settings", output: Path, **chosen: Any) -> str:
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.ray_jobs.training.recipe import RetrieverRecipe
    from debatewatch.ray_jobs.training.retriever import related_pairs, train_retriever

    pairs = related_pairs(Archive(settings.data))
    train_retriever(pairs, RetrieverRecipe(**chosen), output, settings.home / "checkpoints")
    return f"set DEBATEWATCH_EMBEDDER={output} and run kb build"


def _search(settings: "Settings", output: Path, **chosen: Any) -> str:
    from debatewatch.ray_jobs.training.retrieval_models import make_retrieval_models

    if chosen:
        raise click.UsageError(f"The search models take no --{min(chosen)}.")
    make_retrieval_models(output)
    return "copy it over the package's kb/weights"


def _evidence_encoder(part: str, settings: "Settings", output: Path, **chosen: Any) -> str:
    from debatewatch.core.corpora.checked_events import load_checked_events
    from debatewatch.core.corpora.evidence_labels import graded_sentences, restatements
    from debatewatch.ray_jobs.training.evidence import encoders, lessons

    recipe = (encoders.JudgeRecipe if part == "judge" else encoders.ClaimsRecipe)(**chosen)
    events, snapshot = load_checked_events(settings.data), settings.location().shelf.open()
    if snapshot is None:
        raise DebatewatchError("This needs a knowledge base on this machine: see docs/evidence.md.")
    kept = lessons.kept_for_the_ranker(events)
    graded = (each for each in graded_sentences(events, settings.data) if each.event not in kept)
    taught = lessons.lessons(graded, restatements(), snapshot, recipe.seed)
    encoders.train_encoder(taught, recipe, output, settings.home / "checkpoints")
    return f"copy it over the package's kb/weights/{part}, and then train the ranker"


def _ranker(settings: "Settings", output: Path, **chosen: Any) -> str:
    from debatewatch.core.corpora.checked_events import load_checked_events
    from debatewatch.core.corpora.evidence_labels import graded_sentences
    from debatewatch.core.models.detector import Detector
    from debatewatch.kb.finder import open_finder
    from debatewatch.ray_jobs.training.evidence.ranker import gather, train_ranker

    if chosen:
        raise click.UsageError(f"The ranker takes no --{min(chosen)}.")
    events, finder = load_checked_events(settings.data), open_finder(settings.location())
    finder.index.warm_up()
    graded = graded_sentences(events, settings.data)
    train_ranker(gather(events, graded, Detector(settings.live_model), finder), output)
    return "copy it over the package's kb/weights/ranker"


_PARTS: dict[str, Any] = {
    "claims": functools.partial(_evidence_encoder, "claims"),
    "detector": _detector,
    "explainer": _explainer,
    "judge": functools.partial(_evidence_encoder, "judge"),
    "prompted": _prompted,
    "ranker": _ranker,
    "retriever": _retriever,
    "search": _search,
}


@click.command()
@click.argument("part", type=click.Choice(list(_PARTS)), default="detector")
@click.option("--output", type=_FOLDER, help="[default: DEBATEWATCH_HOME/models/PART]")
@click.option("--base", help="The hub model to start from.")
@click.option("--epochs", type=click.IntRange(1))
@click.option("--seed", type=int)
@click.option("--reviews", is_flag=True, default=None, help="Also learn from editors' decisions.")
@labelled_option("Also learn from this table of your own labels.")
def train(part: str, output: Path | None, **chosen: Any) -> None:
    """Train a model. The same command resumes a stopped run.

    detector finds relations and fallacies, and explainer their logic. prompted is a language model
    tuned to explain, retriever an embedder adapted to debates, and search the default embedder and
    rerankers. claims finds the evidence, judge reads it, and ranker says how likely it is to help.
    """
    from debatewatch.settings import load_settings

    settings = load_settings()
    output = output or settings.home / "models" / part
    if output.exists() and any(output.iterdir()):
        raise DebatewatchError(f"{output} is not empty. Delete it, or give another --output.")
    given = {name: value for name, value in chosen.items() if value not in (None, ())}
    if part != "detector" and given.keys() & {"reviews", "labelled"}:
        raise click.UsageError("Only the detector learns from --reviews and --labelled.")
    if "base" in given and part in ("detector", "explainer"):
        given["base"] = _usable(settings, given["base"])
    log.info("To use it: %s", _PARTS[part](settings, output, **given))


def _trained_winner(settings: "Settings", sweep: str) -> Path:
    """A sweep's own models read passages and may see the future, so the monitor cannot run them."""
    from debatewatch.core.sweep_reports import SweepReport, report_folder, reported_sweeps

    if sweep not in (finished := reported_sweeps(settings.home)):
        known = ", ".join(finished) or "none"
        raise DebatewatchError(f"No finished sweep is named {sweep!r}. There are: {known}.")
    base = SweepReport.load(report_folder(settings.home, sweep)).best_encoder
    if base is None:
        raise DebatewatchError(f"The sweep {sweep} ranked no encoder on the detection task.")
    folder = settings.home / "models" / f"sweep-{sweep}"
    log.info("Training the monitor's model from %s, into %s", base, folder)
    _detector(settings, folder, base=_usable(settings, base))
    return folder


@click.command()
@click.argument("folder", type=_FOLDER, required=False)
@click.option("--sweep", metavar="NAME", help="Train from that sweep's best encoder, in its place.")
def promote(folder: Path | None, sweep: str | None) -> None:
    """Make a trained detector the monitor's, unless it is clearly worse on dev."""
    from debatewatch.core.corpora.elecdeb import Archive
    from debatewatch.core.corpora.taught import archived
    from debatewatch.core.folders import publishing
    from debatewatch.core.models.detector import Detector
    from debatewatch.ray_jobs.evaluation.promotion import compare
    from debatewatch.settings import load_settings

    settings = load_settings()
    if settings.model:
        raise DebatewatchError("DEBATEWATCH_MODEL would override a promoted model. Unset it.")
    if sweep and not folder:
        folder = _trained_winner(settings, sweep)
    elif sweep or not folder:
        raise click.UsageError("Give either a model's folder or --sweep.")
    dev = archived(Archive(settings.data), "dev")
    compared = compare(dev, Detector(folder), Detector(settings.live_model))
    figures = " ".join(map(str, compared))
    if any(each.worse for each in compared):
        raise DebatewatchError(f"Not promoted. {figures}")
    with publishing(settings.promoted_model) as draft:
        shutil.copytree(folder, draft, dirs_exist_ok=True)
    log.info("Promoted. %s To go back, delete %s", figures, settings.promoted_model)


COMMANDS = (train, promote)
