"""Finds out early, and cheaply, what would make a model's trials fail or crawl."""

import torch
import transformers

from debatewatch.core.errors import DebatewatchError
from debatewatch.ray_jobs.training.hub import count_weights, loading


def check_model(name: str, revision: str, *, encoder: bool, trusted: bool) -> None:
    """That it can be reached, and that its code and its tokenizer run with what is installed."""
    kind = "AutoModelForSequenceClassification" if encoder else "AutoModelForCausalLM"
    try:
        count_weights(getattr(transformers, kind), name, revision or None, trusted=trusted)
    except DebatewatchError as error:
        if "trust_remote_code" not in str(error):
            raise
        raise DebatewatchError(
            f"{name} runs code of its own. If you trust that code, add: --trust {name}"
        ) from None
    with loading(name):
        transformers.AutoTokenizer.from_pretrained(
            name, revision=revision or None, trust_remote_code=trusted
        )


def check_cuda() -> None:
    """Otherwise a trial would hold its GPU and train on one CPU, a thousand times more slowly."""
    try:
        torch.ones(1, device="cuda").sum().item()
    except (RuntimeError, AssertionError) as error:
        raise DebatewatchError(
            f"This node has a GPU that PyTorch {torch.__version__} cannot use. Update its NVIDIA "
            f"driver, or give --encoder-gpus 0 --decoder-gpus 0 to train on CPUs. {error}"
        ) from None
