"""The lines of text in Word, PDF and RTF files."""

import collections
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from debatewatch.core.transcripts.findings import Findings, ReadingError
from debatewatch.core.transcripts.habits import SENTENCE_END
from debatewatch.core.transcripts.label_forms import opening_labels

_EDGE_LINES = 2
_PAGE_NUMBER = re.compile(r"\W*(page )?\d{1,4}( ?(of|/) ?\d{1,4})?[\s\])–—-]*", re.IGNORECASE)


def word_lines(data: bytes) -> list[str]:
    """A table's row is one line, with tabs between its cells. Tracked changes count as accepted."""
    import docx

    try:
        body = docx.Document(io.BytesIO(data)).element.body
    except Exception as error:  # The zip, the XML and the package each fail in their own way.
        raise ReadingError(f"it is not a readable Word file ({error}). Save it again.") from None

    def text(paragraph: Any) -> str:
        runs = paragraph.xpath(".//w:r[not(ancestor::w:txbxContent or ancestor::w:moveFrom)]")
        return "".join(run.text for run in runs)

    lines: list[str] = []
    for block in body.xpath(".//*[self::w:p or self::w:tr][not(ancestor::w:tr or ancestor::w:p)]"):
        if block.tag.endswith("}p"):
            lines += text(block).split("\n")
            continue
        cells = ["\n".join(map(text, cell.xpath(".//w:p"))) for cell in block.xpath("./w:tc")]
        row = cells[0] if len(cells) == 1 else "\t".join(" ".join(cell.split()) for cell in cells)
        lines += row.split("\n")
    return lines


def rtf_lines(text: str) -> list[str]:
    from striprtf.striprtf import rtf_to_text

    return str(rtf_to_text(text, errors="replace")).splitlines()  # type: ignore[no-untyped-call]


def pdf_lines(data: bytes, findings: Findings) -> list[str]:
    import pypdf

    try:
        pages = [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages]
    except Exception as error:  # pypdf lets many built-in errors out of a damaged file.
        raise ReadingError(f"it is not a readable PDF ({error}). Save it again.") from None
    if not "".join(pages).strip():
        raise ReadingError("the PDF holds no text. If it is a scan, run OCR on it first.")
    for number, page in enumerate(pages, start=1):
        if not page.strip():
            findings.doubt(None, f"Page {number} of the PDF holds no text, and may be a scan.")
    lines = without_running_heads([page.splitlines() for page in pages], findings)
    return _rejoined("\n".join(lines)).split("\n")


def _rejoined(text: str) -> str:
    """Joins words broken at a line's end. The hyphen goes if the text has the word without it."""
    words = set(re.findall(r"\w+", text.lower()))

    def joined(match: re.Match[str]) -> str:
        return match[1] + ("" if (match[1] + match[2]).lower() in words else "-") + match[2]

    return re.sub(r"\b([A-Za-z]+)- ?\n *([a-z]+)", joined, text)


def _edges(page: Sequence[str]) -> set[int]:
    filled = [index for index, line in enumerate(page) if line.strip()]
    return {*filled[:_EDGE_LINES], *filled[-_EDGE_LINES:]}


def _pattern(line: str) -> str:
    return re.sub(r"\d+", "0", " ".join(line.split()))


def without_running_heads(pages: Sequence[Sequence[str]], findings: Findings) -> Iterator[str]:
    """Blanks page numbers, and lines found at the top or foot of most pages and nowhere else."""

    def patterns(page: Sequence[str], indexes: Iterable[int]) -> set[str]:
        return {_pattern(page[index]) for index in indexes}

    at_edge = collections.Counter(each for page in pages for each in patterns(page, _edges(page)))
    within = {p for page in pages for p in patterns(page, {*range(len(page))} - _edges(page))}
    for page in pages:
        edges = _edges(page)
        for index, line in enumerate(page):
            if index in edges and (pattern := _pattern(line)) not in within:
                labels = opening_labels(" ".join(line.split()))
                turn = any(
                    each.form not in ("alone", "dash") and not each.is_heading for each in labels
                )
                # A sentence such as `Thank you.` may well end two pages of three.
                least = 3 if SENTENCE_END.search(line.strip()) else 1
                running = at_edge[pattern] > max(least, len(pages) / 2) and not turn
                if running or _PAGE_NUMBER.fullmatch(line.strip()):
                    findings.leave_out(line)
                    line = ""
            yield line
