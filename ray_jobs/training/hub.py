"""Turns the ways in which a hub model can fail to load into one clear error."""

import contextlib
from collections.abc import Iterator

from debatewatch.core.errors import DebatewatchError


@contextlib.contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        raise DebatewatchError(f"Could not download or load the model {name!r}: {error}") from None
