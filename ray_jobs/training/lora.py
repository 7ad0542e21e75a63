"""Adapts a hub encoder with LoRA, and saves it in the form that the monitor loads."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import peft
import safetensors.numpy
import torch
import transformers

from debatewatch.core.models.compiler import ADAPTER_CONFIG_FILE, ADAPTER_FILE
from debatewatch.ray_jobs.training.export import export_graph, pin
from debatewatch.ray_jobs.training.fused_attention import fuse_attention
from debatewatch.ray_jobs.training.hub import loading
from debatewatch.ray_jobs.training.loop import Batch, fit
from debatewatch.ray_jobs.training.recipe import Adaptation


def _encoder(architecture: Any, recipe: Adaptation, **options: str) -> Any:
    config = transformers.AutoConfig.from_pretrained(recipe.base)
    if recipe.most_layers and recipe.most_layers < config.num_hidden_layers:
        config.num_hidden_layers = recipe.most_layers
    if not recipe.dropout:
        config.hidden_dropout_prob = 0.0
    # With dropout on attention, PyTorch cannot use its fused kernel on a CPU.
    config.attention_probs_dropout_prob = 0.0
    model = architecture.from_pretrained(recipe.base, config=config, dtype=torch.float32, **options)
    model.pooler = None
    return model


class Adapted(torch.nn.Module):
    """An encoder with linear heads. Only the heads and the adapter learn."""

    architecture: Any = transformers.AutoModel

    def __init__(self, recipe: Adaptation, heads: dict[str, int]) -> None:
        super().__init__()
        torch.manual_seed(recipe.seed)
        self.recipe = recipe
        with loading(recipe.base):
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(recipe.base)
            base = _encoder(self.architecture, recipe)
        depth, width = base.config.num_hidden_layers, base.config.hidden_size
        lowest = round(depth * (1 - recipe.adapted_share_of_layers))
        upper = [
            name
            for name, module in base.named_modules()
            if isinstance(module, torch.nn.Linear)
            and (layer := re.search(r"\.(\d+)\.", name))
            and int(layer[1]) >= lowest
        ]
        rank = recipe.lora_rank
        lora = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=upper)
        self.adapted = peft.get_peft_model(base, lora)
        self.heads = torch.nn.ModuleDict(
            {name: torch.nn.Linear(width, size) for name, size in heads.items()}
        )

    def read(self, texts: Sequence[str]) -> tuple[Any, torch.Tensor, torch.Tensor]:
        """The tokens, the state of each, and each text's mean state."""
        tokens = self.tokenizer(
            list(texts),
            padding=True,
            truncation=True,
            max_length=self.recipe.max_tokens,
            return_tensors="pt",
        ).to(self.adapted.device)
        mask = tokens["attention_mask"]
        states = self.adapted(input_ids=tokens["input_ids"], attention_mask=mask)[0].float()
        return tokens, states, (states * mask.unsqueeze(-1)).sum(1) / mask.sum(1, keepdim=True)

    def packed_vectors(self, texts: Sequence[str]) -> torch.Tensor:
        """Each text's mean state. Texts share rows, unseen by each other, to spare the padding."""
        if self.adapted.config.model_type not in ("bert", "roberta", "modernbert"):
            # Others, such as DeBERTa, take no mask of that shape.
            return self.read(texts)[2]
        length = self.recipe.max_tokens
        encoded = self.tokenizer(list(texts), truncation=True, max_length=length)["input_ids"]
        rows: list[list[int]] = []
        free: list[int] = []
        for number in sorted(range(len(texts)), key=lambda number: -len(encoded[number])):
            size = len(encoded[number])
            if (row := next((n for n, room in enumerate(free) if room >= size), None)) is None:
                row, rows, free = len(rows), [*rows, []], [*free, length]
            rows[row].append(number)
            free[row] -= size
        ids, positions, owners = np.zeros((3, len(rows), length), np.int64)
        owners[:] = len(texts)
        for row, numbers in enumerate(rows):
            used = length - free[row]
            ids[row, :used] = [token for number in numbers for token in encoded[number]]
            positions[row, :used] = [n for number in numbers for n in range(len(encoded[number]))]
            owners[row, :used] = [number for number in numbers for _ in encoded[number]]
        owner = self.target(owners)
        # RoBERTa's positions begin after its padding token's.
        first = getattr(self.adapted.embeddings, "padding_idx", -1) + 1
        states = self.adapted(
            input_ids=self.target(ids),
            position_ids=self.target(positions + first),
            token_type_ids=torch.zeros_like(owner),
            attention_mask=(owner[:, :, None] == owner[:, None, :])[:, None],
        )[0].float()
        sums = states.new_zeros(len(texts) + 1, states.shape[-1])
        sums = sums.index_add(0, owner.flatten(), states.flatten(0, 1))
        means: torch.Tensor = sums[:-1] / self.target([[len(each)] for each in encoded])
        return means

    def target(self, values: Any) -> torch.Tensor:
        return torch.tensor(values, device=self.adapted.device)

    def fit(
        self, steps: Sequence[Batch], loss: Callable[[Batch], torch.Tensor], checkpoint: Path
    ) -> None:
        rate, seed = self.recipe.learning_rate, self.recipe.seed
        fit(self, steps, loss, learning_rate=rate, seed=seed, checkpoint=checkpoint)
        self.cpu()

    def save_encoder(self, folder: Path) -> None:
        name = self.recipe.base
        base = _encoder(self.architecture, self.recipe, attn_implementation="eager")
        if base.config.model_type in ("bert", "roberta"):
            fuse_attention(base.base_model, classifier=base is not base.base_model)
        export_graph(base, pin(name), self.recipe.max_tokens, folder)
        adapter = peft.get_peft_model_state_dict(self.adapted)
        halved = {key: weight.half().numpy() for key, weight in adapter.items()}
        safetensors.numpy.save_file(halved, folder / ADAPTER_FILE)
        config = self.adapted.peft_config["default"].to_dict() | {"base_model_name_or_path": name}
        described = json.dumps(config, default=sorted, indent=1)
        (folder / ADAPTER_CONFIG_FILE).write_text(described, "utf-8")
