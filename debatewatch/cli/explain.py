"""`debatewatch explain`, and the options that choose who explains."""

import sys
from typing import TYPE_CHECKING, Any

import click

from debatewatch.cli.options import Command, as_json, print_text, stacked
from debatewatch.core.records import FALLACY_TYPES
from debatewatch.monitor import Monitor

if TYPE_CHECKING:
    from debatewatch.core.explanations.explainer import Explains
    from debatewatch.core.explanations.prompts import Complete


def explainer_options(command: Command) -> Command:
    return stacked(
        click.option("--model", help="Prompt this language model in place of the explainer."),
        click.option("--endpoint", metavar="URL", help="An OpenAI-compatible API that serves it."),
        click.option("--style", type=click.Choice(["nl1", "nl2", "pl"], False), default="nl2"),
        click.option("--shots", type=click.IntRange(0, 20), default=0, help="Worked examples."),
    )(command)


def chosen_explainer(model: str | None, endpoint: str | None, style: Any, shots: int) -> "Explains":
    from debatewatch.core.corpora.arguments import flee_the_flaw
    from debatewatch.core.explanations.prompts import PromptedExplainer
    from debatewatch.settings import load_settings

    settings = load_settings()
    if model is None:
        if endpoint or shots:
            raise click.UsageError("--endpoint and --shots need a --model to prompt.")
        return Monitor(settings).explainer
    complete: Complete
    if endpoint:
        from debatewatch.core.explanations.endpoint import Endpoint

        complete = Endpoint(endpoint, model, settings.llm_key.get_secret_value())
    else:
        from debatewatch.ray_jobs.training.language_model import LanguageModel

        complete = LanguageModel(model)
    examples = flee_the_flaw(settings.data, "Train") if shots else ()
    return PromptedExplainer(complete, style, shots, examples)


@click.command()
@click.argument("text", required=False)
@click.option("--type", "kind", help=f"{', '.join(FALLACY_TYPES)}.  [default: the model's choice]")
@explainer_options
@as_json
def explain(text: str | None, kind: str | None, as_json: bool, **choice: Any) -> None:
    """Explain an argument's flaw. Without TEXT, each line of standard input is an argument."""
    from debatewatch.core.errors import DebatewatchError
    from debatewatch.core.explanations.explainer import checked_argument
    from debatewatch.core.explanations.templates import named_type
    from debatewatch.core.text_files import decode

    chosen = None if kind is None else named_type(kind)
    if text is not None:
        arguments = [checked_argument(text)]
    else:
        arguments = []
        for number, line in enumerate(decode(sys.stdin.buffer.read()).splitlines(), start=1):
            try:
                arguments += [checked_argument(line)] if line.strip() else []
            except DebatewatchError as error:
                raise DebatewatchError(f"Line {number}: {error}") from None
    explainer = chosen_explainer(**choice)
    for argument in arguments:
        found = explainer.explain(argument, chosen)
        if as_json:
            click.echo(found.model_dump_json())
        else:
            template = f", template {found.template}" if found.template else ""
            print_text(f"As {found.type.replace('_', ' ')}{template}: {found.text}")
