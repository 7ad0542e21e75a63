import pytest
import torch

from debatewatch.core.corpora.arguments import flee_the_flaw, model_written
from debatewatch.core.corpora.slot_labels import LETTER, Marked
from debatewatch.core.explanations.context import Line
from debatewatch.core.explanations.explainer import Explainer
from debatewatch.core.explanations.prompts import (
    PromptedExplainer,
    answer_of,
    parse_reply,
    prompt_of,
)
from debatewatch.ray_jobs.evaluation.explanations import annotated, describe_corpus, measures
from debatewatch.ray_jobs.training.explainer import ExplainerRecipe, train_explainer
from debatewatch.ray_jobs.training.explainer_lessons import (
    logic_lessons,
    phrase_lesson,
    type_lesson,
)
from debatewatch.ray_jobs.training.language_model import LanguageModel
from debatewatch.ray_jobs.training.prompted import fine_tune


def test_the_scorer_gives_the_known_figures_of_the_corpus(data):
    first, second = (list(map(annotated, flee_the_flaw(data, "Dev", n))) for n in (1, 2))
    nothing, other = measures([(5, {})] * 200, first), measures(second, first)
    assert (nothing["template"], nothing["joint"], nothing["useful"]) == (0.185, 0.105, 0)
    assert (other["template"], other["joint"], other["useful"]) == pytest.approx(
        (0.71, 0.185, 0.31), abs=0.011
    )
    for row in describe_corpus(data):
        assert row["alpha"] == pytest.approx(row["paper_alpha"], abs=0.1)


def test_a_small_explainer_learns_its_examples(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBATEWATCH_CACHE", str(tmp_path / "cache"))
    arguments = [each for each in model_written() if each.effect][::25]
    said = ["Our schools need more money.", "Thank you for asking.", "My rival is a fool."]
    lines = [Line("earlier", 0, said[0]), Line("earlier", 1, said[1]), Line("sentence", 2, said[2])]
    first, second, third = (len(LETTER.findall(text)) for text in said)
    spans = {"claim": (0, first), "words": (first + second, first + second + third)}
    lessons = [
        *logic_lessons(arguments, 1),
        *(type_lesson(each.text, each.type) for each in arguments),
        phrase_lesson(Marked("ad_hominem", lines, spans)),
    ]
    recipe = ExplainerRecipe(
        base="cross-encoder/ms-marco-TinyBERT-L2-v2", epochs=80, learning_rate=5e-3, caption_share=0
    )
    train_explainer(lessons, recipe, tmp_path / "model", tmp_path / "work")
    explainer = Explainer(tmp_path / "model")
    right = [explainer.explain(each.text).slots == each.slots for each in arguments]
    assert all(each.slots for each in arguments)
    assert sum(right) > 0.7 * len(right)
    quoted = explainer.quote(lines, "ad_hominem").slots
    assert quoted == {"claim": "Our schools need more money", "words": "My rival is a fool"}


def test_a_local_language_model_is_tuned_saved_and_prompted(tmp_path):
    model, argument = LanguageModel("distilbert/distilgpt2"), next(model_written())
    exchange = [(prompt_of(argument.text, argument.type, "nl2"), answer_of(argument))]
    with torch.no_grad():
        before = model.loss(exchange)
    fine_tune(model, [argument], "nl2", epochs=2, seed=0, checkpoint=tmp_path / "adapter.pt")
    model.save(tmp_path / "tuned")
    tuned = LanguageModel(str(tmp_path / "tuned"))
    with torch.no_grad():
        assert tuned.loss(exchange) < before
    # Two steps teach so small a model nothing, so its own reply only has to come through.
    replies = []

    def complete(prompt):
        replies.append(tuned(prompt))
        return answer_of(argument)

    found = PromptedExplainer(complete, "nl2").explain(argument.text, argument.type)
    assert found.slots == argument.slots != {}
    assert parse_reply(replies[0], argument.text, argument.type).template in range(1, 6)
