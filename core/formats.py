"""Manifests: the small JSON file that gives a stored folder its format version."""

from pathlib import Path
from typing import Self

from pydantic import ValidationError

from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.records import Record

FILE_NAME = "manifest.json"


class Manifest(Record):
    """Subclasses narrow `format` to the versions that they can read."""

    format: int

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / FILE_NAME).read_bytes())
        except FileNotFoundError:
            raise DebatewatchError(f"{folder} has no {FILE_NAME}. Check the path.") from None
        except ValidationError as error:
            raise DebatewatchError(
                f"{folder / FILE_NAME} is damaged or from a newer debatewatch ({describe(error)}). "
                "Upgrade debatewatch, or make the folder again."
            ) from None

    def save(self, folder: Path) -> None:
        (folder / FILE_NAME).write_text(self.model_dump_json(indent=1) + "\n", "utf-8")
