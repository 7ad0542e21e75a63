"""Analyses many debates into one table. Results wait in files, so that a stopped run resumes."""

import contextlib
import hashlib
import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ValidationError

from debatewatch.core.corpora.casts import party_of
from debatewatch.core.errors import DebatewatchError
from debatewatch.core.progress import progress_bar
from debatewatch.core.records import Result
from debatewatch.core.transcripts.transcript import Transcript
from debatewatch.desk.exports import format_of, write_table, writing
from debatewatch.desk.study.frames import Row
from debatewatch.desk.study.sentence_table import COLUMNS, result_rows
from debatewatch.monitor import Monitor
from debatewatch.sources import Source
from debatewatch.study.inputs import Input, find_inputs, own_columns

log = logging.getLogger(__name__)


def _recipe(monitor: Monitor) -> str:
    """All that a result depends on, besides the debate."""
    analysis, settings = monitor.analysis(backlog=True), monitor.settings
    models = (
        analysis.detector.name,
        analysis.detector.threshold,
        settings.explainer,
        settings.reader,
    )
    kb = analysis.evidence and analysis.evidence.version
    return repr((metadata.version("debatewatch"), models, kb))


def _keep_whole(path: Path) -> int:
    """Cuts the file at the first result that is torn or lacks evidence. Counts those kept."""
    path.touch()
    with path.open("r+b") as file:
        kept = size = 0
        with contextlib.suppress(ValidationError):
            for line in file:
                result = Result.model_validate_json(line)
                if result.evidence_status == "unavailable" or not line.endswith(b"\n"):
                    break
                kept, size = kept + 1, size + len(line)
        file.truncate(size)
    return kept


class _Part:
    """One debate, and the file of its results. Anything that would change them changes its name."""

    def __init__(self, given: Input, folder: Path, recipe: str) -> None:
        self.given, self.date = given, given.transcript.date
        read = list(given.transcript.sentences_with_cells())
        self.sentences, self.cells = [each for each, _ in read], [cells for _, cells in read]
        key = repr((recipe, given.id, self.date, self.sentences)).encode(errors="replace")
        self.path = folder / f"{hashlib.sha256(key).hexdigest()[:20]}.jsonl"
        self.done = _keep_whole(self.path)

    def analyse(self, monitor: Monitor) -> Iterator[Result]:
        sentences, id = self.sentences, self.given.id
        with self.path.open("a", encoding="utf-8", buffering=1) as file:
            for result in monitor.analyze_sentences(
                sentences, date=self.date, id=id, skip=self.done
            ):
                file.write(result.model_dump_json() + "\n")
                yield result

    def results(self) -> Iterator[Result]:
        previous = None
        with self.path.open("rb") as file:
            for line in file:
                # A run of flags may span the place at which the analysis was resumed.
                previous = Result.model_validate_json(line).following(previous)
                yield previous


class Batch:
    def __init__(self, parts: Sequence[_Part]) -> None:
        self._parts = parts
        self._own = own_columns([cells for part in parts for cells in part.cells])
        self.columns = COLUMNS | {"file": "string", "party": "string"} | dict(self._own.values())

    def analyse(self, monitor: Monitor) -> None:
        total = sum(len(part.sentences) for part in self._parts)
        if done := sum(part.done for part in self._parts):
            log.info("Resuming after %s of %s sentences.", f"{done:,}", f"{total:,}")
        with progress_bar(total=total, initial=done, unit=" sentences") as bar:
            for number, part in enumerate(self._parts, start=1):
                bar.set_description(place := f"Debate {number} of {len(self._parts)}")
                if bar.disable:
                    log.info("%s: %r", place, part.given.id)
                for _ in part.analyse(monitor):
                    bar.update()

    def rows(self) -> Iterator[Row]:
        blank = {each.name: None for each in self._own.values()}
        for part in self._parts:
            for row, cells in zip(result_rows(part.results(), part.date), part.cells, strict=True):
                row["file"] = part.given.file
                row |= {"party": party_of(part.date, row["speaker"])} | blank
                own = ((self._own[name], cell) for name, cell in cells.items() if cell)
                yield row | {column.name: column.value(cell) for column, cell in own}


@contextlib.contextmanager
def _workspace(output: Path | None) -> Iterator[Path]:
    """Beside the output, it outlasts a run that does not reach its end."""
    if output is None:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
        return
    folder = output.with_name(f".{output.name}.unfinished")
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        with FileLock(folder / "lock", blocking=False):
            yield folder
            shutil.rmtree(folder)
    except KeyboardInterrupt:
        log.info("Stopped. The same command resumes from what is in %s.", folder)
        raise
    except Timeout:
        raise DebatewatchError(f"Another process is writing {output}. Let it finish.") from None
    except OSError as error:
        raise DebatewatchError(f"Cannot write beside {output}: {error.strerror}.") from None


@contextlib.contextmanager
def analysed(
    monitor: Monitor,
    source: Source,
    output: Path | None,
    *,
    preview: Callable[[Transcript], None] | None = None,
    **reading: Any,
) -> Iterator[Batch]:
    """Analyses every debate in `source`, and writes the table if there is an `output`.

    `preview` is given each debate first, so that a misreading shows before the long wait.
    """
    format = output and format_of(output)
    inputs = find_inputs(source, output, data=monitor.settings.data, **reading)
    if preview:
        for each in inputs:
            log.info("\n%r, with evidence dated before %s", each.id, each.transcript.date)
            preview(each.transcript)
    with _workspace(output) as folder:
        batch = Batch([_Part(each, folder, _recipe(monitor)) for each in inputs])
        batch.analyse(monitor)
        if output and format:
            with writing(output) as file:
                write_table(batch.rows(), batch.columns, format, file)
        yield batch
