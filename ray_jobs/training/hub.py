"""Turns the ways in which a hub model can fail to load into one clear error."""

import contextlib
from collections.abc import Iterator

import torch

from debatewatch.core.errors import DebatewatchError

# PyTorch 2.16 dropped this compiler. DeBERTa's code still asks for it, and runs as well without.
vars(torch.jit).setdefault("script", lambda function: function)


@contextlib.contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        raise DebatewatchError(f"Could not download or load the model {name!r}: {error}") from None
