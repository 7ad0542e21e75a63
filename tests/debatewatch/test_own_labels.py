import pytest

from debatewatch import DebatewatchError
from debatewatch.own_labels import labelled_table, reviewed_debates
from debatewatch.streams.store.database import Database
from tests.desk.support import review
from tests.support import store_debate


def table(tmp_path, text):
    (tmp_path / "mine.csv").write_text(text, "utf-8")
    return labelled_table(tmp_path / "mine.csv")


def test_a_table_of_labels_as_people_type_it(tmp_path):
    rows = {
        "He is a fool, and always was": "Ad Hominem",
        "He would close every school. All of them.": " strawman ",
        "The ferry leaves at noon.": "None",
        "The bus leaves at one.": "",
        "No true patriot would say so.": "No true Scotsman",
        "That is just how it is.": "YES",
    }
    lines = "".join(f'Roe;"{text}";{label}\n' for text, label in rows.items())
    (debate,) = table(tmp_path, f"Our coding\n\nSPEAKER;Text;Fallacy type\n{lines}")
    assert [(each.priority > 0.5, each.type) for each in debate.labels] == [
        (True, "ad_hominem"),
        (True, "straw_man"),
        (True, "straw_man"),
        (False, None),
        (False, None),
        (True, "no_true_scotsman"),
        (True, None),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("speaker,text\nRoe,The ferry is late.\n", "no column of labels"),
        ("speaker,text,label\nRoe,The ferry is late.,\n", "labels no row"),
    ],
)
def test_a_table_without_labels_is_refused(tmp_path, text, cause):
    with pytest.raises(DebatewatchError, match=cause):
        table(tmp_path, text)


def test_only_decided_flags_teach_and_the_rest_is_their_context(tmp_path):
    database = Database(tmp_path)
    said = [("ROE", "One.", 0.9), ("DOE", "Two.", 0.9), ("ROE", "Three.", 0.9), ("DOE", "Four.", 0)]
    store_debate(database, "night", said)
    review(database, 0, "confirm", "desk-1", debate="night", type="evasion")
    review(database, 1, "dismiss", "desk-1", debate="night")
    (debate,) = reviewed_debates(tmp_path)
    assert [each.text for each in debate.sentences] == [text for _, text, _ in said]
    assert [(each.priority, each.type) for each in debate.labels] == [
        (0.9, "evasion"),
        (0.02, None),
        (None, None),
        (None, None),
    ]
