import dataclasses
import gzip
import json

import numpy as np
import pytest
from scipy.special import expit

from debatewatch.core.corpora.checked_events import load_checked_events
from debatewatch.core.errors import DebatewatchError
from debatewatch.kb.build import build
from debatewatch.kb.documents import Document
from debatewatch.kb.finder import open_finder
from debatewatch.kb.location import Location
from debatewatch.kb.ranker import shipped_ranker
from debatewatch.ray_jobs.evaluation.evidence import evaluate_evidence
from debatewatch.ray_jobs.training import evidence_ranker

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


def test_the_ranker_learns_from_links_and_labels(finder, tmp_path, monkeypatch):
    events = load_checked_events(None, written(tmp_path))
    rows = ["event\tline\tkind\tpassage\thelps"]
    for passage, _ in finder.index.nearest(np.ones(256, np.float32), None, 9):
        kind = "check" if passage.kind == "fact_check" else "other"
        for line, helping in ((3, ("bridge", "news")), (4, ("ferries",))):
            digest = evidence_ranker.passage_digest(passage)
            rows.append(f"20201001_town\t{line}\t{kind}\t{digest}\t{passage.id in helping:d}")
    (labels := tmp_path / "labels.tsv").write_text("\n".join(rows))
    with pytest.raises(DebatewatchError, match="met only 2 labelled passages"):
        evidence_ranker.gather(events, finder, labels)

    monkeypatch.setattr(evidence_ranker, "_FEWEST_LABELS", 2)
    linked, checks, others = evidence_ranker.gather(events, finder, labels)
    ranker = evidence_ranker.fit_ranker(linked, checks, others)
    for odds, judged in ((ranker.odds_of_checks, checks), (ranker.background_odds, others)):
        assert [expit(odds(each.features)[each.row]) > 0.5 for each in judged] == [
            e.helps for e in judged
        ]
    for (_, learned), (_, shipped) in zip(ranker, shipped_ranker(), strict=True):
        assert learned == shipped or learned.weights.keys() == shipped.weights.keys()

    def in_six_events(examples, move):
        return [move(each, str(event)) for event in range(6) for each in examples]

    figures = evidence_ranker.cross_validate(
        in_six_events(
            linked, lambda e, to: e._replace(pair=e.pair.model_copy(update={"event": to}))
        ),
        *(in_six_events(kind, lambda e, to: e._replace(event=to)) for kind in (checks, others)),
    )
    assert figures["mrr_at_5"] == 0.667
