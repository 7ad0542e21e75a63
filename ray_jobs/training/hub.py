"""Loads a hub model, and turns the ways in which that can fail into one clear error."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
import transformers

from debatewatch.core.errors import DebatewatchError

# PyTorch 2.16 dropped this compiler. DeBERTa's code still asks for it, and runs as well without.
vars(torch.jit).setdefault("script", lambda function: function)


@contextlib.contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        raise DebatewatchError(f"Could not download or load the model {name!r}: {error}") from None


def count_weights(kind: Any, name: str, revision: str | None, *, trusted: bool) -> int:
    """Builds the model as that `AutoModel` class, with no weights downloaded or allocated."""
    source = {"revision": revision, "trust_remote_code": trusted}
    with loading(name), torch.device("meta"):
        config = transformers.AutoConfig.from_pretrained(name, **source)
        return int(kind.from_config(config, trust_remote_code=trusted).num_parameters())
