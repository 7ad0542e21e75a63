"""The one training loop. It uses a GPU where there is one, and can resume."""

import hashlib
import logging
import os
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import more_itertools
import torch
import transformers

from debatewatch.core.progress import progress_bar
from debatewatch.core.records import Record

log = logging.getLogger(__name__)

Batch = TypeVar("Batch")
Item = TypeVar("Item")
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_CHECKPOINT_STEPS = 250 if DEVICE.type == "cuda" else 25

# On a CPU, PyTorch keeps kernels for a thousand shapes of batch, which fills gigabytes.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def run_folder(work: Path, recipe: Record, examples: object) -> Path:
    """Where this recipe on these examples keeps its checkpoints."""
    described = f"{recipe.model_dump_json()}{examples}"
    folder = work / hashlib.sha256(described.encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    log.info("Checkpoints are kept in %s", folder)
    return folder


def batched_by_length(
    items: Sequence[Item], size: int, length: Callable[[Item], int], rng: random.Random
) -> list[list[Item]]:
    """One epoch's batches, in random order, each needing little padding."""
    # Shuffling first keeps a batch of equal lengths from being all of one label.
    shuffled = list(items)
    rng.shuffle(shuffled)
    batches = list(more_itertools.chunked(sorted(shuffled, key=length), size))
    rng.shuffle(batches)
    return batches


def has_bf16() -> bool:
    """Hardware without bf16 instructions would emulate them, more slowly than it runs fp32."""
    if DEVICE.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision() -> torch.autocast:
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=has_bf16())


def fit(
    model: torch.nn.Module,
    steps: Sequence[Batch],
    loss: Callable[[Batch], torch.Tensor],
    *,
    learning_rate: float,
    seed: int,
    checkpoint: Path | None = None,
) -> None:
    """The rate warms up over 6% of the steps and falls to 0."""
    model.to(DEVICE).train()
    trainable = {name: each for name, each in model.named_parameters() if each.requires_grad}
    optimizer = torch.optim.AdamW(trainable.values(), learning_rate, fused=True)
    schedule = transformers.get_scheduler("linear", optimizer, len(steps) // 16, len(steps))

    done = 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location=DEVICE)
        model.load_state_dict(saved["weights"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        schedule.load_state_dict(saved["schedule"])
        done = saved["done"]

    progress = progress_bar(steps[done:], "Training", len(steps), initial=done)
    for step, batch in enumerate(progress, start=done + 1):
        # Seeding each step makes a resumed run equal to an unbroken one.
        torch.manual_seed(seed + step)
        with mixed_precision():
            value = loss(batch)
        torch.autograd.backward(value)
        torch.nn.utils.clip_grad_norm_(trainable.values(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if not progress.disable:
            progress.set_postfix(loss=f"{value.item():.3f}", refresh=False)
        if checkpoint and (step % _CHECKPOINT_STEPS == 0 or step == len(steps)):
            state = {
                "weights": trainable,
                "optimizer": optimizer.state_dict(),
                "schedule": schedule.state_dict(),
                "done": step,
            }
            draft = checkpoint.with_suffix(".partial")
            torch.save(state, draft)
            draft.replace(checkpoint)
    model.eval()
