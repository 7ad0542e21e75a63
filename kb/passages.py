"""Cuts documents into passages that the embedder reads whole, and embeds them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import more_itertools
from tokenizers import Encoding

from debatewatch.kb.documents import Document, Passage, titled
from debatewatch.kb.embedders import Embedder

MAX_TOKENS = 1000
_OVERLAP = 0.1
_SPECIAL_TOKENS = 2
# Tokens take a hundred times the memory of their text, so only this much is tokenized at once.
_BLOCK_CHARACTERS = 500_000
_BLOCK_OVERLAP = 200
_EMBEDDED_AT_ONCE = 4000

EmbeddedPassage = dict[str, Any]


def _cut(text: str, tokens: Encoding, size: int) -> Iterator[str]:
    """Pieces of about equal length, so that none is a stub, that start and end between words."""
    offsets, total = tokens.offsets, len(tokens)
    overlap = int(size * _OVERLAP)

    def word_start(index: int, floor: int) -> int:
        starts = range(index, max(floor, index - 10), -1)
        return next((at for at in starts if offsets[at][0] > offsets[at - 1][1]), index)

    start = 0
    while total - start > size:
        pieces = math.ceil((total - start - overlap) / (size - overlap))
        length = math.ceil((total - start - overlap) / pieces) + overlap
        end = word_start(start + length, start + overlap + 1)
        yield text[offsets[start][0] : offsets[end - 1][1]]
        start = word_start(end - overlap, start)
    yield text[offsets[start][0] :] if start else text


def _cut_long(text: str, embedder: Embedder, size: int) -> Iterator[str]:
    """As `_cut`, in overlapping blocks of equal length that end at a space if there is one."""
    step = math.ceil(len(text) / math.ceil(len(text) / _BLOCK_CHARACTERS))
    for start in range(0, len(text), step):
        first, last = (
            max(text.find(" ", at, at + _BLOCK_OVERLAP), at)
            for at in (max(start - _BLOCK_OVERLAP, 0), start + step)
        )
        block = text[first if start else 0 : last]
        yield from _cut(block, embedder.tokenizer.encode(block, add_special_tokens=False), size)


def chunk(documents: Sequence[Document], embedder: Embedder) -> list[Passage]:
    encode = embedder.tokenizer.encode_batch
    texts = encode([each.text[:_BLOCK_CHARACTERS] for each in documents], add_special_tokens=False)
    titles = encode([titled(each.title, "") for each in documents], add_special_tokens=False)
    window = min(MAX_TOKENS, embedder.window) - _SPECIAL_TOKENS
    passages = []
    for document, tokens, title in zip(documents, texts, titles, strict=True):
        size = max(window - len(title), window // 4)
        if document.kind == "fact_check":
            # A rating is of the whole claim.
            pieces = iter([document.text])
        elif len(document.text) > _BLOCK_CHARACTERS:
            pieces = _cut_long(document.text, embedder, size)
        else:
            pieces = _cut(document.text, tokens, size)
        passages += document.passages([piece[:10_000] for piece in pieces])
    return passages


def embed_documents(documents: Sequence[Document], embedder: Embedder) -> list[EmbeddedPassage]:
    """Rows for the store: each passage's fields and its `vector`."""
    rows = []
    for passages in more_itertools.chunked(chunk(documents, embedder), _EMBEDDED_AT_ONCE):
        vectors = embedder.embed([passage.titled_text for passage in passages])
        rows += [
            passage.model_dump() | {"vector": vector}
            for passage, vector in zip(passages, vectors, strict=True)
        ]
    return rows
