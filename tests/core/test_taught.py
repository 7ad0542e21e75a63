import collections

from debatewatch.core.corpora import taught
from debatewatch.core.corpora.editor_labels import EDITOR_DEV, POSITIVE, KeyedLabels, key_of
from debatewatch.core.corpora.elecdeb import split_of
from debatewatch.core.records import FALLACY_TYPES


def test_a_key_ignores_case_and_punctuation():
    assert key_of("That’s not TRUE!") == key_of("that's not true") != key_of("That is not true.")


def test_every_editor_dev_label_finds_its_sentence_even_when_the_numbering_moves(archive):
    debates = taught.editor_dev(archive)
    assert [each.name for each in debates] == list(EDITOR_DEV)
    assert [sum(x.priority >= POSITIVE for x in each.labels) for each in debates] == [71, 102, 115]
    last = debates[-1]
    moved = [each.model_copy(update={"seq": each.seq + 1}) for each in last.sentences]
    before, after = (
        KeyedLabels(last.name, s).judgements("editor-dev") for s in (last.sentences, moved)
    )
    assert sum(after.get(seq + 1) == label for seq, label in before.items()) > 0.99 * len(before)


def test_no_label_file_teaches_a_test_or_reserved_debate(archive):
    held = (day for day in archive.dates if split_of(day) in ("test", "reserved"))
    for day in held:
        keyed = KeyedLabels(str(day), archive.sentences(day))
        files = ("editor-train", "editor-second", "corpus-style-train")
        assert not any([*map(keyed.judgements, files), keyed.checkable(), keyed.denials()])


def test_the_written_exchanges_parse_and_cover_every_type():
    exchanges = taught.written_exchanges()
    labels = [each for exchange in exchanges for each in exchange.labels]
    counts = collections.Counter(each.type for each in labels if each.priority >= POSITIVE)
    assert counts.keys() == set(FALLACY_TYPES)
    assert min(counts.values()) > 50
    assert not any("{" in each.text for exchange in exchanges for each in exchange.sentences)
    assert sum(bool(each.denies) for each in labels) > 200
