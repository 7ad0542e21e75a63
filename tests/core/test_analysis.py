import datetime
import time

import pytest

from debatewatch import read_transcript
from debatewatch.core.analysis import Analysis
from debatewatch.core.evidence import EvidenceUnavailableError
from debatewatch.core.models.detector import Detector
from debatewatch.core.models.graph import CompiledGraph
from debatewatch.core.queries import build_query
from debatewatch.core.records import Fragment, Relation
from debatewatch.core.transcripts.segmenter import segment
from debatewatch.core.windows import Windower
from tests.support import DEMO

DAY = datetime.date(1960, 9, 26)


def windows(sentences, day=DAY):
    return list(Windower("debate", day).windows(sentences))


def spoken(*texts):
    return windows(segment(Fragment(speaker="ROE", text=text) for text in texts))


def test_a_result_does_not_change_when_later_sentences_are_removed(analysis, tmp_path):
    text = DEMO.read_text("utf-8")
    shortened = tmp_path / "shortened.txt"
    shortened.write_text(text[: text.index("He has been bought")], "utf-8")
    # A detector of its own, so that nothing is shared through the cache of vectors.
    alone = Analysis(Detector(), analysis.evidence, analysis.explainer)
    start = list(alone.run(windows(read_transcript(shortened))))
    assert len(start) == 8
    assert start == list(analysis.run(windows(read_transcript(DEMO)[:20])))[:8]


def test_several_workers_give_the_same_results_and_encode_no_sentence_twice(analysis, monkeypatch):
    said, encoded, run = windows(read_transcript(DEMO)), [], CompiledGraph.run
    alone = list(Analysis(analysis.detector, None).run(said))
    monkeypatch.setattr(CompiledGraph, "run", lambda *given: encoded.append(1) or run(*given))
    assert list(Analysis(Detector(threads=1), None, workers=4).run(said)) == alone
    assert len(encoded) == len({each.sentence.text for each in said})


def test_an_insult_is_flagged_and_a_plain_fact_is_not(analysis):
    (fact,) = analysis.run(spoken("The committee will meet again in March."))
    (insult,) = analysis.run(spoken("He is a liar and a total disgrace, and he has no character."))
    assert insult.flagged
    assert insult.type in ("ad_hominem", "appeal_to_emotion")
    assert not fact.flagged
    assert sum(insult.type_probabilities.values()) == pytest.approx(1, abs=0.001)


def test_swapping_names_and_parties_moves_no_score(analysis):
    (one,) = analysis.run(spoken("Donald Trump and the Republicans have wrecked this country."))
    (other,) = analysis.run(spoken("Joe Biden and the Democrats have wrecked this country."))
    assert (one.probability, one.priority) == (other.probability, other.priority)


def test_int8_stays_close_to_full_precision(analysis):
    pairs = zip(
        Analysis(analysis.detector, None).run(windows(read_transcript(DEMO))),
        Analysis(Detector(int8=False), None).run(windows(read_transcript(DEMO))),
        strict=True,
    )
    gaps = [abs(quick.probability - exact.probability) for quick, exact in pairs]
    assert sum(gaps) / len(gaps) < 0.02


def test_detection_goes_on_when_the_knowledge_base_is_down(analysis):
    class Down:
        version = ""

        def find(self, *_, **__):
            raise EvidenceUnavailableError("down")

    sentence = spoken("This deal cost 700,000 jobs last year.")
    (result,) = Analysis(analysis.detector, Down()).run(sentence)
    assert (result.evidence, result.evidence_status) == ((), "unavailable")
    assert result.probability == next(analysis.run(sentence)).probability


def test_the_three_query_forms():
    window = spoken("Taxes fell.", "Jobs grew.")[-1]
    relations = [Relation(source=0, target=1, label="support", probability=0.9)]
    assert build_query(window, relations, "sentence") == "Jobs grew."
    assert build_query(window, relations, "relations") == "Jobs grew. Taxes fell."
    assert build_query(window, relations, "labels") == "Taxes fell. supports Jobs grew."
    assert build_query(window, [], "labels") == "Jobs grew."


def test_every_flag_is_explained_in_the_speakers_own_words(demo_results):
    assert any(each["flagged"] for each in demo_results)
    for result in demo_results:
        assert (result["explanation"] is not None) == result["flagged"]
        if result["flagged"]:
            so_far = demo_results[: result["seq"] + 1]
            assert result["explanation"]["type"] == result["type"]
            assert "Ask: " in result["explanation"]["text"]
            for slot, words in result["explanation"]["slots"].items():
                own = slot not in ("question", "charge")
                said = (e["text"] for e in so_far if (e["speaker"] == result["speaker"]) == own)
                assert words in " ".join(said)


def test_fewer_flags_an_hour_means_a_higher_threshold_and_precision(analysis):
    few, many = map(analysis.detector.manifest.operating_point, (8, 80))
    assert few.threshold > many.threshold
    assert few.precision > many.precision


def test_a_slow_search_keeps_the_order_and_bounds_the_reading_ahead(analysis):
    class Slow:
        version = "slow"

        def find(self, claim, **_):
            time.sleep(1 if claim.text.startswith("Tax 0 ") else 0)
            return ()

    waiting = iter(spoken(*(f"Tax {number} rose by 9 percent in 2019." for number in range(40))))
    results = Analysis(analysis.detector, Slow(), workers=2).run(waiting)
    assert next(results).seq == 0
    assert (unread := len(list(waiting))) > 20
    assert [result.seq for result in results] == list(range(1, 40 - unread))
