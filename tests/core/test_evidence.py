import datetime

import pytest

from debatewatch.core.evidence import EvidenceUnavailableError, needs_search, with_evidence
from debatewatch.core.queries import whole_claim
from debatewatch.core.records import Evidence, Relation, Result, Sentence
from debatewatch.core.windows import Windower

PASSAGE = Evidence(
    id="a", title="", text="A.", source="", url=None, date="2019", collection="c", score=0.9,
    hindsight=False,
)  # fmt: skip


def last_window(*said):
    roles = {"Ann Host": "moderator"}
    sentences = [
        Sentence(
            seq=seq, speaker=name, name=name, role=roles.get(name, "candidate"), start=0, text=text
        )
        for seq, (name, text) in enumerate(said)
    ]
    return list(Windower("debate", datetime.date(2020, 1, 1)).windows(sentences))[-1]


def result(checkable, text="Taxes rose by a third last year.", flagged=False, type="slogan"):
    return Result(
        debate="debate", seq=0, speaker=None, start=0, text=text, probability=0, priority=0,
        flagged=flagged, type=type, type_probabilities={}, relations=(), model="m",
        checkable=checkable,
    )  # fmt: skip


def test_claims_are_searched_and_so_are_flags_that_rest_on_facts():
    def least(**flag):
        return next(n for n in range(101) if needs_search(result(n / 100, **flag)))

    assert 0 < least(flagged=True, type="false_cause") < least() < 50
    assert least(flagged=True, type="slogan") == least(type="false_cause") == least()


def test_an_older_model_has_all_but_the_shortest_sentences_searched():
    assert needs_search(result(None))
    assert not needs_search(result(None, "Thank you."))


@pytest.mark.parametrize(
    ("checkable", "found", "status", "kb"),
    [
        (0.0, [PASSAGE], "not_searched", None),
        (1.0, [PASSAGE], "ok", "v"),
        (1.0, [], "none", "v"),
        (1.0, None, "unavailable", None),
    ],
)
def test_the_four_outcomes_are_told_apart(checkable, found, status, kb):
    class Source:
        version = "v"

        def find(self, claim, *, before):
            if found is None:
                raise EvidenceUnavailableError("down")
            return found

    got = with_evidence(Source(), last_window(("Jane Roe", "Taxes rose.")), result(checkable))
    assert (got.evidence_status, got.kb, bool(got.evidence)) == (status, kb, status == "ok")


def test_a_claim_has_its_speaker_its_opponent_its_related_sentence_and_the_question():
    question = "What would you do about the price of rail fares?"
    window = last_window(
        ("John Doe", "I have a plan."),
        ("Ann Host", question),
        *(("Jane Roe", f"Point {number}.") for number in range(6)),
        ("Jane Roe", "And he doubled them."),
    )
    claim = whole_claim(window, [Relation(source=8, target=2, label="support", probability=1)], 1)
    assert claim.asked == "Roe: And Doe doubled them. | Point 0. Point 4. Point 5."
    assert claim.whole == "Point 0. Point 4. Point 5. And Doe doubled them."
    assert claim.topic == question
    assert claim.unnamed("Doe's doers met JANE").split() == ["'s", "doers", "met"]


def test_a_pronoun_is_left_to_someone_who_was_just_named():
    said = [("John Doe", "No."), ("Jane Roe", "I met Sam Poe."), ("Jane Roe", "He doubled them.")]
    assert whole_claim(last_window(*said), (), 1).text == "He doubled them."


def test_a_long_lead_up_never_pushes_the_claim_out():
    for words in (3, 70, 120):
        text = " ".join(["claim"] * words)
        whole = whole_claim(last_window(("A", "before " * 100), ("A", text)), (), 1).whole
        assert whole.endswith(text)
        assert len(whole.split()) == max(70, words)
