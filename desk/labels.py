"""The archive's own labels, kept beside the model's results."""

from debatewatch.core.corpora.elecdeb_labels import LabelledDebate
from debatewatch.core.records import CorpusType
from debatewatch.streams.store.database import Database


def save_labels(database: Database, debate: str, labelled: LabelledDebate) -> None:
    with database.transaction():
        database.query("DELETE FROM labels WHERE debate = ?", debate)
        for sentence in labelled.sentences[: labelled.labelled]:
            fallacy = labelled.fallacies.get(sentence.seq)
            values = debate, sentence.seq, sentence.text, fallacy and fallacy.type
            database.query("INSERT INTO labels VALUES (?, ?, ?, ?)", *values)


def read_labels(database: Database, debate: str) -> dict[int, CorpusType | None]:
    """A label holds only for the very sentence that it was given to."""
    sql = """SELECT seq, labels.type FROM labels JOIN results USING (debate, seq, text)
        WHERE debate = ?"""
    rows = database.query(sql, debate)
    return {row["seq"]: row["type"] for row in rows}
