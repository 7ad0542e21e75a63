import onnxruntime
import pytest
import safetensors.numpy

import debatewatch
from debatewatch.kb.snapshot import Shelf


def test_a_second_call_loads_nothing_again(monkeypatch):
    monitor = debatewatch.Monitor.load(flags_per_hour=90)
    monitor.analyze_texts(["The ferry leaves at noon."], date="2020-01-01")

    def loading(*_, **__):
        raise AssertionError("something was loaded again")

    monkeypatch.setattr(onnxruntime, "InferenceSession", loading)
    monkeypatch.setattr(safetensors.numpy, "load_file", loading)
    monkeypatch.setattr(Shelf, "open", loading)
    said = [("Jane Roe", f"Unemployment rose to {n} percent in 2009.") for n in range(9)]
    said.append(
        ("John Doe", "You cannot trust a word from her, because she is a crook and a liar.")
    )
    results = monitor.analyze_texts(said, date="2020-01-01")
    assert [each.text for each in results] == [text for _, text in said]
    assert (results[0].speaker, results[-1].speaker) == ("ROE", "DOE")
    assert results[-1].explanation


def test_arguments_override_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("DEBATEWATCH_EVIDENCE", "off")
    monkeypatch.setenv("DEBATEWATCH_HOME", str(tmp_path / "theirs"))
    settings = debatewatch.Monitor.load(home=tmp_path / "mine", kb=tmp_path / "books").settings
    assert (settings.home, settings.evidence) == (tmp_path / "mine", False)
    assert settings.location().folder == tmp_path / "books"


@pytest.mark.parametrize(
    ("given", "said"), [({"modle": "x"}, "MODLE"), ({"milvus": "x"}, "MILVUS")]
)
def test_a_wrong_setting_is_named(given, said):
    with pytest.raises(debatewatch.DebatewatchError, match=said):
        debatewatch.Monitor.load(**given)


def test_a_text_of_another_shape_is_refused():
    with pytest.raises(debatewatch.DebatewatchError, match="Text 2 is neither"):
        debatewatch.Monitor.load().analyze_texts(["Fine.", 7], date="2020-01-01")
