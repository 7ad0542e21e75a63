"""A folder or bucket that every node reaches. A file in it is either whole or absent."""

import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from pyarrow import ArrowException, fs
from pydantic import BaseModel, ValidationError

from debatewatch.core.errors import DebatewatchError, describe

Stored = TypeVar("Stored", bound=BaseModel)


@dataclass(frozen=True)
class Storage:
    files: fs.FileSystem
    root: str

    @classmethod
    def at(cls, place: str | Path) -> Self:
        try:
            address = place if "://" in str(place) else Path(place).expanduser().resolve()
            return cls(*fs.FileSystem.from_uri(address))
        except (ArrowException, OSError) as error:
            raise DebatewatchError(f"Cannot use {place} as the sweep's storage: {error}") from None

    def __truediv__(self, name: str) -> Self:
        return type(self)(self.files, f"{self.root}/{name}")

    def has(self, name: str) -> bool:
        return bool(self.files.get_file_info(f"{self.root}/{name}").is_file)

    def read(self, name: str) -> bytes:
        with self.files.open_input_stream(f"{self.root}/{name}") as stream:
            return bytes(stream.read())

    def write(self, name: str, content: bytes) -> None:
        self.files.create_dir(self.root)
        draft = f"{self.root}/.partial-{uuid.uuid4().hex}"
        with self.files.open_output_stream(draft) as stream:
            stream.write(content)
        self.files.move(draft, f"{self.root}/{name}")

    def load(self, key: str, kind: type[Stored]) -> Stored:
        name = _name(key, kind)
        try:
            return kind.model_validate_json(self.read(name))
        except ValidationError as error:
            raise DebatewatchError(
                f"{self.root}/{name} is damaged or from a newer debatewatch ({describe(error)}). "
                "Upgrade debatewatch, or delete the file to have it made again."
            ) from None

    def holds(self, key: str, kind: type[BaseModel]) -> bool:
        return self.has(_name(key, kind))

    def save(self, key: str, record: BaseModel) -> None:
        self.write(_name(key, type(record)), record.model_dump_json().encode())


def _name(key: str, kind: type[BaseModel]) -> str:
    return f"{key}.{kind.__name__.lower()}.json"
