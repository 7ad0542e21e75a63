"""Turns text into unit vectors: the shipped static embedder, or any sentence-transformers model."""

import functools
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
import safetensors.numpy
from tokenizers import Tokenizer

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.formats import Manifest
from debatewatch.core.models.heads import Floats
from debatewatch.core.models.hub import HubModel

WEIGHTS = Path(__file__).parent / "weights"
STATIC_FOLDER = "static"
VECTORS_FILE = "vectors.safetensors"
DEFAULT_EMBEDDER = "static"
PAPER_EMBEDDERS = {
    "sbert": "sentence-transformers/all-mpnet-base-v2",
    "bge": "BAAI/bge-large-en-v1.5",
    "sentence-roosebert": "ddore14/Sentence-RooseBERT",
}


class Embedder(Protocol):
    dimensions: int
    window: int
    tokenizer: Tokenizer

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Floats: ...


class StaticManifest(Manifest):
    format: Literal[1] = 1
    teacher: HubModel


class StaticEmbedder:
    """Sums token vectors distilled from a transformer: no forward pass, so no GPU is needed."""

    # It has no real limit. This is about as much as an editor, or the reranker, will read.
    window = 200

    def __init__(self) -> None:
        folder = WEIGHTS / STATIC_FOLDER
        stored = safetensors.numpy.load_file(folder / VECTORS_FILE)
        self.table = stored["rows"] * stored["scales"]
        self.dimensions: int = self.table.shape[1]
        self.tokenizer = StaticManifest.load(folder).teacher.tokenizer()

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        encodings = self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        sums = np.stack([self.table[encoding.ids].sum(axis=0) for encoding in encodings])
        vectors: Floats = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)
        return vectors


class TransformerEmbedder:
    """Runs on a GPU where there is one."""

    def __init__(self, name: str) -> None:
        from sentence_transformers import SentenceTransformer

        try:
            self._model = SentenceTransformer(name)
        except (OSError, ValueError) as error:
            raise DebatewatchError(
                f"Could not load the embedder {name!r}: {error}. Give a hub name, a folder, or "
                f"one of: {', '.join([DEFAULT_EMBEDDER, *PAPER_EMBEDDERS])}."
            ) from error
        self.dimensions = int(self._model.get_embedding_dimension() or 0)
        self.window = int(self._model.max_seq_length or 512)
        self.tokenizer = Tokenizer.from_str(self._model.tokenizer.backend_tokenizer.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        encode = self._model.encode_query if query else self._model.encode_document
        return np.asarray(encode(list(texts), normalize_embeddings=True), np.float32)


def _full_name(name: str) -> str:
    if name != DEFAULT_EMBEDDER and Path(name).is_dir():
        return str(Path(name).resolve())
    return PAPER_EMBEDDERS.get(name.lower(), name)


static_embedder = functools.cache(StaticEmbedder)


def load_embedder(name: str) -> Embedder:
    return static_embedder() if name == DEFAULT_EMBEDDER else TransformerEmbedder(_full_name(name))


def index_name(embedder: str) -> str:
    """Each embedder has an index of its own, under a name that Milvus and any disk accept."""
    if embedder == DEFAULT_EMBEDDER:
        return embedder
    full = _full_name(embedder)
    readable = re.sub(r"[^a-z0-9]+", "_", Path(full).name.lower())[:60]
    return f"{readable}_{hashlib.sha256(full.encode()).hexdigest()[:8]}"
