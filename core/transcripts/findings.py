"""What a reader has to say besides the speech: its doubts, what it left out, and its refusals."""

from collections.abc import Callable
from typing import NamedTuple

from debatewatch.core.errors import DebatewatchError

_MOST_DOUBTS = 200


class ReadingError(DebatewatchError):
    """`problem` suits any screen. `hint` is the fix on the command line, if that has its own."""

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(("\n" if "\n" in problem else " ").join(filter(None, (problem, hint))))
        self.problem, self.hint = problem, hint


class Doubt(NamedTuple):
    """`line` is a table's row, and in a page or document the line of its text."""

    line: int | None
    message: str

    def __str__(self) -> str:
        return f"Line {self.line}: {self.message}" if self.line else self.message


def excerpt(text: str) -> str:
    text = " ".join(text[:200].split())
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


class Findings:
    """`on_doubt` is for live feeds, which cannot wait for the end to speak up."""

    def __init__(self, on_doubt: Callable[[Doubt], object] = lambda doubt: None) -> None:
        self.left_out_words = 0
        self.label_lines: dict[str, int] = {}
        self._doubts: dict[str, Doubt] = {}
        self._on_doubt = on_doubt

    @property
    def doubts(self) -> list[Doubt]:
        return list(self._doubts.values())

    def doubt(self, line: int | None, message: str) -> None:
        """Each is kept once, with the first line that raised it."""
        if len(self._doubts) >= _MOST_DOUBTS:
            line, message = None, f"Only the first {_MOST_DOUBTS} doubts are listed."
        if message not in self._doubts:
            self._doubts[message] = Doubt(line, message)
            self._on_doubt(self._doubts[message])

    def check_characters(self, line: int, speech: str) -> None:
        if "�" in speech:
            self.doubt(line, "Some characters were lost before this was saved, and show as �.")

    def leave_out(self, text: str) -> None:
        self.left_out_words += len(text.split())
