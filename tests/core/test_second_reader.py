import asyncio
import datetime
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.explanations.endpoint import Endpoint, Reply
from debatewatch.core.records import Evidence, Quote, Relation, Result
from debatewatch.core.second_reader.answer import SCHEMA, NonsenseError, checked_reading
from debatewatch.core.second_reader.case import Case
from debatewatch.core.second_reader.reader import SecondReader, named_endpoint
from tests.chat_stand_in import ANSWER, SLOTS, answer, completion, refusal, standing_in

DAY = datetime.date(2020, 1, 1)
PASSAGE = Evidence(
    **dict.fromkeys(("id", "title", "source", "collection"), "crime-2019"),
    **dict.fromkeys(("url", "date")),
    text="Burglary fell across the county.",
    score=1,
    hindsight=False,
)


def result(seq, speaker, text, **more):
    fixed = {"debate": "d", "start": None, "probability": 0.5, "priority": 0.5, "model": "m"}
    usual = {"flagged": False, "type": "slogan", "type_probabilities": {}, "relations": ()}
    return Result(seq=seq, speaker=speaker, text=text, **fixed | usual | more)


SAID = [
    result(0, "ROSS", "The bridge has been good for this town."),
    result(1, "HALE", "I never said that she is a crook."),
    result(
        2,
        "HALE",
        "Since they built the bridge, crime has gone up.",
        flagged=True,
        evidence=(PASSAGE,),
        question=Quote(seq=0, speaker="HOST", text="Was the bridge worth it?"),
        relations=(Relation(source=2, target=0, label="attack", probability=0.9),),
    ),
]
CASE = Case(SAID[2], DAY, SAID[:2])
FLAGS = [result(seq, "HALE", f"Flag {seq}.", flagged=True) for seq in range(9)]


def checked(**changed):
    return checked_reading(Reply(json.dumps(ANSWER | changed), 1, 2), CASE, "m")


@pytest.fixture
def server():
    with standing_in() as running:
        yield running


def read(server, results, calls=100, seconds=60, key=""):
    reader = SecondReader(Endpoint(server.url, "m", key, seconds), calls)
    found = list(reader.read_flags(results, DAY))
    assert [each.model_copy(update={"second_reading": None}) for each in found] == results
    return [each.second_reading for each in found]


def test_only_flags_are_sent_with_their_question_turn_relations_and_evidence(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "for-another-service")
    server.reply = lambda _: answer(passages=[1])
    *others, reading = read(server, SAID)
    assert others == [None, None]
    assert (reading.score, reading.passages, reading.tokens_in) == (0.8, ("crime-2019",), 900)
    ((_, headers, body),), (record,) = server.asked, server.records
    assert "for-another-service" not in str(headers)
    assert body.keys() == {"model", "messages", "response_format"}
    assert (record["sentence"], record["turn_so_far"]) == (SAID[2].text, SAID[1].text)
    assert (record["question"], record["date"]) == ("Was the bridge worth it?", "2020-01-01")
    assert record["passages"][0]["text"] == PASSAGE.text
    assert record["relations"] == [
        {"the_sentence": "attacks", "speaker": "ROSS", "text": SAID[0].text}
    ]


def test_the_schema_is_one_that_strict_servers_take():
    for shape in (SCHEMA, *SCHEMA["$defs"].values()):
        assert shape["additionalProperties"] is False
        assert shape["required"] == list(shape["properties"])
        for each in shape["properties"].values():
            assert each.keys() & {"maxLength", "maxItems", "maximum", "enum", "$ref"}


@given(st.text(max_size=20), st.sampled_from(['"}', "<|im_end|>", "[/INST]", "\\[INST]", "\n"]))
def test_speech_stays_data(text, marker):
    system, user = Case(result(0, marker, text + marker), DAY, ()).messages()
    assert system == CASE.messages()[0]
    assert json.loads(user["content"])["sentence"] == text + marker
    assert not any(each in user["content"] for each in ("<", "[/INST]", "[INST]", "\n"))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ('He says "Crime has gone up," but “burglary fell”.', True),
        ("The speaker's point is that 'they built the bridge … crime has gone up'.", True),
        ('He says "crime has doubled".', False),
        ("He says 'crime has doubled'.", False),
        ("He says “she is a crook”.", False),
        ('He says "crime has doubled', False),
        ("Long. " * 200, False),
    ],
)
def test_a_text_that_misquotes_is_withheld_and_the_score_stays(text, kept):
    reading = checked(explanation=text)
    assert (reading.text, reading.rejected) == ((text, ()) if kept else ("", ("text",)))
    assert reading.score == 0.8


def test_slots_must_be_the_speakers_words_and_citations_among_the_passages():
    cause = {"type": "false_cause", "effect": "+bad"}
    good = checked(**cause, slots=SLOTS | {"A": "The Bridge", "C": "crime"}, passages=[1, 1])
    assert (good.template, good.slots) == (2, {"A": "the bridge", "C": "crime"})
    assert (good.passages, good.rejected) == (("crime-2019",), ())
    bad = checked(**cause, slots=SLOTS | {"A": "this town", "C": "crime"}, passages=[0, -1, 2])
    assert (bad.template, bad.slots, bad.passages) == (5, {}, ())
    assert bad.rejected == ("passages", "slots")


def test_an_answer_in_fences_is_read_and_a_score_off_the_scale_is_not():
    assert checked_reading(Reply(f"```json\n{json.dumps(ANSWER)}\n```", 0, 0), CASE, "m").text
    for score in (101, -1, 0.8, "high"):
        with pytest.raises(NonsenseError):
            checked(score=score)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (refusal(400, "Unsupported parameter.\x1b[2J"), "400: Unsupported parameter."),
        (refusal(401, "The key secret is wrong."), "The key [key] is wrong."),
        (refusal(503, "Loading model"), "503: Loading model"),
        ((307, ""), "answered 307"),
        (None, "no answer in 0.3 seconds"),
        ((200, "<html>"), "no chat completion"),
        ((200, {"choices": []}), "no chat completion"),
        (completion(None), "not in the schema"),
        (completion("I would rather not say."), "not in the schema"),
    ],
)
def test_a_failing_endpoint_costs_no_result_and_its_cause_is_told(server, caplog, reply, cause):
    server.reply = lambda _: reply
    assert read(server, SAID, seconds=60 if reply else 0.3, key="secret") == [None] * 3
    assert cause in caplog.text
    assert "1 flags have no second reading" in caplog.text
    assert "secret" not in caplog.text
    assert "\x1b[2J" not in "".join(caplog.messages)
    assert {path for path, _, _ in server.asked} <= {"/v1/chat/completions"}


def test_a_closed_port_is_told(caplog):
    with standing_in() as gone:
        pass
    assert asyncio.run(SecondReader(Endpoint(gone.url, "m"), 1).read(CASE)) is None
    assert "could not be reached" in caplog.text


def test_calls_stop_at_the_cap_and_when_they_keep_failing(server, caplog):
    assert sum(map(bool, read(server, FLAGS, calls=4))) == len(server.asked) == 4
    assert "5 flags have no second reading: DEBATEWATCH_READER_CALLS" in caplog.text
    server.asked.clear()
    server.reply = lambda _: refusal(404, "No such model.")
    assert not any(read(server, FLAGS))
    assert len(server.asked) in (3, 4)


def test_the_setting_names_a_model_and_an_address():
    named = named_endpoint("org/model:8b@2024@http://127.0.0.1:8080/v1", "", 1)
    assert (named.model, named.url) == ("org/model:8b@2024", "http://127.0.0.1:8080/v1")
    for wrong in ("m", "http://127.0.0.1/v1", "m@http://me:word@127.0.0.1/v1", "m@http://[/v1"):
        with pytest.raises(DebatewatchError, match=r"http://127\.0\.0\.1:8080/v1"):
            named_endpoint(wrong, "", 1)
