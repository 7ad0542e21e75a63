import dataclasses
import gzip
import json

import numpy as np
import pytest

from debatewatch.core.corpora.checked_events import load_checked_events
from debatewatch.core.corpora.editor_labels import key_of
from debatewatch.core.corpora.evidence_labels import GRADES_FILE, Restated, graded_sentences
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.models.graph import CompiledGraph
from debatewatch.kb.build import build
from debatewatch.kb.documents import Document
from debatewatch.kb.finder import open_finder
from debatewatch.kb.judge import excerpt
from debatewatch.kb.location import Location
from debatewatch.kb.ranker import shipped_ranker
from debatewatch.kb.rerankers import RERANKERS, Reranker
from debatewatch.ray_jobs.evaluation.evidence import evaluate_evidence
from debatewatch.ray_jobs.training.evidence import encoders, lessons, ranker

# All of these people and events are fictional.
CHECKS = {
    "bridge": ("2020-09-01", "The harbor bridge went $400 million over budget."),
    "ferries": ("2020-08-01", "Half of all ferries ran late last year."),
    "too-late": ("2020-10-01", "Crime fell by 12 percent in 2019."),
}
SAID = [
    ("MODERATOR", "Good evening."),
    ("SYSTEM", "(APPLAUSE)"),
    ("ROE", "The harbor bridge cost $400 million more than its budget."),
    ("ROE", "Last year 50 percent of our ferries ran late. Shame."),
    ("DOE", "Crime fell by 12 percent in 2019."),
]
LINES = [
    {"event": "20201001_town", "line": line, "speaker": speaker, "sentence": sentence}
    for line, (speaker, sentence) in enumerate(SAID, 1)
]
PAIRS = [
    line | {"event_date": "2020-10-01", "gold": [gold]}
    for line, gold in zip(LINES[2:], CHECKS, strict=True)
]


def written(folder, pairs=PAIRS):
    (folder / "events.jsonl.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, LINES)).encode())
    )
    (path := folder / "pairs.jsonl").write_text("\r\n".join(map(json.dumps, pairs)), "utf-8-sig")
    return path


@pytest.fixture(scope="module")
def finder(tmp_path_factory):
    documents = [
        Document(collection="checks", id=id, date=date, text=text, kind="fact_check")
        for id, (date, text) in CHECKS.items()
    ]
    news = Document(collection="news", id="news", date="2019", text="The harbor bridge opens.")
    build(location := Location(tmp_path_factory.mktemp("kb")), [*documents, news])
    return open_finder(location)


def test_pairs_are_scored_as_of_their_event(analysis, finder, tmp_path):
    events = load_checked_events(None, written(tmp_path))
    rows = evaluate_evidence(events, dataclasses.replace(analysis, evidence=finder), finder)
    everyone, others, spoken, *variants = rows
    assert everyone["mrr_at_5"]["value"] == everyone["in_top_5"]["value"] == 0.667
    assert 0 < everyone["shown"]["value"] <= everyone["searched"]["value"]
    assert (others["sentences"], others["in_top_5"]["value"]) == (1, 0)
    assert spoken["sentences"] == 4
    assert 0 < spoken["shown_a_fact_check"]["value"] < 1
    assert [each["in_top_5"]["value"] for each in variants] == [0.667] * 3


def test_a_pair_keeps_its_context_or_is_heard_alone(tmp_path):
    pairs = [PAIRS[2], PAIRS[2] | {"event": "elsewhere", "line": None}]
    (_, within), (_, alone) = load_checked_events(None, written(tmp_path, pairs)).pairs
    assert [each.text for each in within.earlier] == [SAID[0][1], SAID[2][1], SAID[3][1]]
    assert (alone.earlier, alone.sentence.text) == ((), within.sentence.text)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([], "holds no pairs"),
        ([PAIRS[0], LINES[2]], "line 2: event_date"),
        ([PAIRS[0] | {"line": 1}], "Line 1 of 20201001_town reads differently"),
        ([PAIRS[0] | {"gold": ["absent"]}], "lacks the fact checks of 1 pairs, such as 'absent'"),
    ],
)
def test_bad_pairs_are_named(analysis, finder, tmp_path, pairs, message):
    with pytest.raises(DebatewatchError, match=message):
        evaluate_evidence(load_checked_events(None, written(tmp_path, pairs)), analysis, finder)


def graded(finder, events, folder):
    """Line 3 is helped by what tells of the bridge, and line 4 by what tells of the ferries."""
    passages = [each for each, _ in finder.index.nearest(np.ones(256, np.float32), None, 9)]
    rows = ["event\tline\tkey\tgrades", "20201001_town\t5\treworded\t0123456789:3"]
    for line, helping in ((3, ("bridge", "news")), (4, ("ferries",))):
        key = key_of(SAID[line - 1][1])
        grades = (f"{lessons.digest(e.id, e.key)}:{3 * (e.id in helping)}" for e in passages)
        rows.append(f"20201001_town\t{line}\t{key}\t{' '.join(grades)}")
    (labels := folder / "labels.tsv").write_text("\n".join(rows))
    return list(graded_sentences(events, None, labels))


def test_the_ranker_learns_from_links_and_labels(analysis, finder, tmp_path, monkeypatch):
    events = load_checked_events(None, written(tmp_path))
    sources = events, graded(finder, events, tmp_path), analysis.detector, finder
    with pytest.raises(DebatewatchError, match="for only 2 sentences"):
        ranker.gather(*sources)

    monkeypatch.setattr(ranker, "_FEWEST_LABELS", 2)
    linked, checks, others = examples = ranker.gather(*sources)
    learned, shipped = ranker.fit_ranker(examples), shipped_ranker()
    for stage, judged in ((learned.checks, checks), (learned.others, others)):
        for _, features, helps in judged:
            standing = {"standing": learned.standing(features)} if judged is checks else {}
            assert list(stage.odds(features | standing) > 0) == helps
    assert learned.checks.odds.weights.keys() == shipped.checks.odds.weights.keys()
    assert learned.others.screen.weights.keys() == shipped.others.screen.weights.keys()

    def in_six_events(examples, move):
        return [move(each, str(event)) for event in range(6) for each in examples]

    figures = ranker.cross_validate(
        ranker.Examples(
            in_six_events(
                linked, lambda e, to: e._replace(pair=e.pair.model_copy(update={"event": to}))
            ),
            *(in_six_events(kind, lambda e, to: e._replace(event=to)) for kind in (checks, others)),
        )
    )
    assert figures["mrr_at_5"] == 0.667
    assert figures["shown"] == pytest.approx(2 / 3)


@pytest.fixture
def taught(finder, tmp_path):
    labels = graded(finder, load_checked_events(None, written(tmp_path)), tmp_path)
    ((ferries, _),) = finder.index.matching("ferries", None, 1)
    restated = Restated(lessons.digest(ferries.id, ferries.key), "The harbor!", "Boats run late.")
    return lessons.lessons(labels, [restated], finder.index, seed=0)


def test_a_restated_passage_is_taught_against_those_in_like_words(taught):
    *real, (claim, helpful, useless) = taught
    assert [{each.id for each, _ in lesson.helpful} for lesson in real] == [
        {"bridge", "news"},
        {"ferries"},
    ]
    assert (claim.text, claim.lead_up[-1]) == ("Boats run late.", "The harbor!")
    assert [each.id for each, _ in helpful] == ["ferries"]
    assert "bridge" in [each.id for each, _ in useless]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("recipe", [encoders.ClaimsRecipe, encoders.JudgeRecipe])
def test_an_encoder_as_the_monitor_runs_it_has_learned_its_lessons(
    taught, recipe, tmp_path, monkeypatch
):
    monkeypatch.setenv("DEBATEWATCH_CACHE", str(tmp_path / "cache"))
    # Upside down, so that the hub's own weights would fail.
    claim, helpful, useless = taught[1]
    wrong = next(each for each, _ in useless if each.id == "too-late")
    lesson = lessons.Lesson(claim, [(wrong, 3)], [(helpful[0][0], 0)])
    settings = recipe(base=RERANKERS["fast"][0], epochs=30, learning_rate=0.01)
    encoders.train_encoder([lesson], settings, folder := tmp_path / "encoder", tmp_path)

    texts = [excerpt(each, claim) for each in (wrong, helpful[0][0])]
    if recipe is encoders.JudgeRecipe:
        first, second = Reranker(folder).logits(claim.asked, texts)
    else:
        asked, *vectors = (CompiledGraph(folder)(each).mean(0) for each in (claim.asked, *texts))
        first, second = (asked @ each / np.linalg.norm(each) for each in vectors)
    assert first > second


def test_the_shipped_grades_still_name_their_sentences(data):
    events = load_checked_events(data)
    rows = len(GRADES_FILE.read_text("utf-8").splitlines()) - 1
    assert len(list(graded_sentences(events, data))) == rows
