"""The Propaganda Techniques Corpus (Da San Martino et al. 2020): news, one sentence a line."""

import collections
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from debatewatch.core.corpora.origins import PROPAGANDA

_PACKED = "semeval2020-task11-ptc.tar.gz"
_LABELS = "train-task2-TC.labels"
_ARTICLES = "train-articles"


class NewsSentence(NamedTuple):
    """`spans` holds each technique with the words of this sentence that it covers."""

    text: str
    spans: list[tuple[str, str]]


def _files(data: Path | None) -> dict[str, bytes]:
    """The labels and the labelled articles by file name, from a folder or from its archive."""
    root = PROPAGANDA.open(data)
    if not (root / _PACKED).is_file():
        files = [root / _LABELS, *(root / _ARTICLES).iterdir()]
        return {file.name: file.read_bytes() for file in files}
    with (root / _PACKED).open("rb") as packed, tarfile.open(fileobj=packed) as archive:
        return {
            Path(member.name).name: content.read()
            for member in archive
            if {_LABELS, _ARTICLES} & set(Path(member.name).parts)
            and (content := archive.extractfile(member))
        }


def articles(data: Path | None) -> Iterator[list[NewsSentence]]:
    files = _files(data)
    spans = collections.defaultdict(list)
    for row in files.pop(_LABELS).decode().splitlines():
        article, technique, start, end = row.split("\t")
        spans[f"article{article}.txt"].append((technique, int(start), int(end)))
    for name in sorted(files):
        text = files[name].decode()
        yield [
            NewsSentence(
                line[0].strip(),
                [
                    (technique, text[max(start, line.start()) : min(end, line.end())].strip())
                    for technique, start, end in spans[name]
                    if start < line.end() and end > line.start()
                ],
            )
            for line in re.finditer(r"\S.*", text)
        ]
