"""Reading helpers, and writers of the binary formats. Every name in these tests is fictional."""

import io

import docx

from debatewatch.core.transcripts.reader import ReadOptions, read_transcript


def opened(content, name="debate.txt", **options):
    data = content if isinstance(content, bytes) else content.encode()
    return read_transcript(name, data, ReadOptions(**options))


def sentences(content, name="debate.txt", **options):
    return list(opened(content, name, **options).sentences())


def read(content, name="debate.txt", **options):
    return [(each.speaker, each.text) for each in sentences(content, name, **options)]


def captions(*cues):
    timed = [(cue, 2.0) if isinstance(cue, str) else cue for cue in cues]
    clock, blocks = 0.0, ["WEBVTT"]
    for text, length in timed:
        blocks.append(f"00:{clock:06.3f} --> 00:{clock + length:06.3f}\n{text}")
        clock += length
    return "\n\n".join(blocks)


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def word_file(paragraphs=(), rows=()):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    table = document.add_table(0, 2)
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    return saved(document)


def pdf_file(*pages):
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def entry(**fields):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in fields.items()})

    writer, file = PdfWriter(), io.BytesIO()
    kinds = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica"}
    font = entry(**{key: NameObject(value) for key, value in kinds.items()})
    for lines in pages:
        page, stream = writer.add_blank_page(600, 800), StreamObject()
        shown = "".join(f"({line}) Tj 0 -14 Td " for line in lines)
        stream.set_data(f"BT /F 10 Tf 40 760 Td {shown}ET".encode())
        page[NameObject("/Resources")] = entry(Font=entry(F=font))
        page.replace_contents(stream)
    writer.write(file)
    return file.getvalue()
