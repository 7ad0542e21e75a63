import json
from types import SimpleNamespace

from debatewatch.core.corpora.taught import Labels, Taught
from debatewatch.core.explanations.endpoint import Endpoint
from debatewatch.core.records import Sentence
from debatewatch.ray_jobs.evaluation.second_reader import reader_rows
from tests.chat_stand_in import answer, standing_in
from tests.core.test_second_reader import PASSAGE, result


def test_a_reader_that_needs_the_evidence_shows_it_in_its_rows():
    found = [
        result(0, "HALE", "Sound.", flagged=True, priority=0.6, evidence=(PASSAGE,)),
        result(1, "HALE", "Flawed.", flagged=True, priority=0.5, evidence=(PASSAGE,)),
        result(2, "HALE", "Plain.", priority=0.4),
    ]
    sentences = [Sentence(seq=r.seq, speaker=r.speaker, start=None, text=r.text) for r in found]
    labels = [Labels(0.02), Labels(0.8, {"ad_hominem": 0.8}), Labels(0.02)]

    def reply(body):
        record = json.loads(body["messages"][1]["content"])
        return answer(score=90 * bool(record["passages"] and record["sentence"] == "Flawed."))

    with standing_in() as server:
        server.reply = reply
        debates, analysis = [Taught("2020-01-01", sentences, labels)], SimpleNamespace()
        analysis.run = lambda _: found
        rows = list(reader_rows(debates, analysis, Endpoint(server.url, "m"), 10))
    assert [row["average_precision"] for row in rows] == [0.5, 0.5, 1]
    assert [row["types_right"] for row in rows] == [0, 1, 1]
    assert (rows[2]["flags_read"], rows[2]["tokens_in"], rows[2]["tokens_out"]) == (2, 1800, 100)
