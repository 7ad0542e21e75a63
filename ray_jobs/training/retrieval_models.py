"""Makes the default embedder, and the graphs of the rerankers."""

from pathlib import Path

import numpy as np
import safetensors.numpy
import transformers
from model2vec.distill import distill

from debatewatch.core.folders import publishing
from debatewatch.kb.embedders import STATIC_FOLDER, VECTORS_FILE, StaticManifest
from debatewatch.kb.rerankers import RERANKERS
from debatewatch.ray_jobs.training.export import export_graph, pin
from debatewatch.ray_jobs.training.fused_attention import fuse_attention

_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"


def _distil_static_embedder(folder: Path) -> None:
    """One vector for each token of the teacher's vocabulary, as int8 rows with a scale each."""
    teacher = pin(_TEACHER)
    static = distill(_TEACHER, pca_dims=256, quantize_to="float32")
    vocabulary = teacher.tokenizer().get_vocab()
    table = np.zeros((len(vocabulary), static.dim), np.float32)
    weighted = static.embedding * (1 if static.weights is None else static.weights[:, None])
    for token, vector in zip(static.tokens, weighted, strict=True):
        if token in vocabulary and not token.startswith("["):
            table[vocabulary[token]] = vector
    scales = np.abs(table).max(axis=1, keepdims=True) / 127
    rows = np.round(table / np.maximum(scales, 1e-12)).astype(np.int8)
    folder.mkdir()
    safetensors.numpy.save_file({"rows": rows, "scales": scales}, folder / VECTORS_FILE)
    StaticManifest(teacher=teacher).save(folder)


def make_retrieval_models(output: Path) -> None:
    with publishing(output) as draft:
        for folder, (name, max_tokens) in RERANKERS.items():
            model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
            fuse_attention(model.bert, classifier=True)
            export_graph(model, pin(name), max_tokens, draft / folder)
        _distil_static_embedder(draft / STATIC_FOLDER)
