"""The cache of compiled models, when it is damaged, unwritable or left half made."""

import pytest

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import publishing
from debatewatch.core.models import graph
from debatewatch.kb.rerankers import WEIGHTS

SMALLEST = WEIGHTS / "fast"


def test_a_damaged_model_is_made_again_and_a_killed_compile_is_cleared(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBATEWATCH_CACHE", str(tmp_path))
    abandoned = tmp_path / "compiled" / ".partial-killed" / "draft"
    abandoned.mkdir(parents=True)
    with publishing(tmp_path / "compiled" / "other") as in_use:
        score = graph.CompiledGraph(SMALLEST)("The ferry sank.")
        assert in_use.exists() and not abandoned.parent.exists()
    (compiled,) = tmp_path.glob("compiled/*/*.onnx")
    compiled.write_bytes(compiled.read_bytes()[:1000])
    graph._session.cache_clear()
    assert graph.CompiledGraph(SMALLEST)("The ferry sank.") == score


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    # Unlike a folder's permissions, this also stops root.
    (tmp_path / "file").touch()
    monkeypatch.setenv("DEBATEWATCH_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(DebatewatchError, match="Set DEBATEWATCH_CACHE"):
        graph.CompiledGraph(SMALLEST)
