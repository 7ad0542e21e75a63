"""Fine-tunes the sentence encoder with LoRA on fallacies, their types, claims and premises."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from torch.nn import functional
from tqdm import tqdm

from core.corpora.elecdeb_labels import Fallacy, LabelledDebate
from core.models.neutral_text import STAND_IN, as_caption, neutral_text
from core.records import FALLACY_TYPES
from ray_jobs.training.recipe import Recipe

MAX_TOKENS = 96
_COMPONENTS = ("claim", "premise")
_IGNORED = -100
_CHECKPOINT_STEPS = 25
# Varied stand-ins teach the encoder to ignore the names that no list covers.
_STAND_INS = (STAND_IN,) * 4 + tuple("Okafor Larsen Patel Moreno Novak Chen Weiss Byrne".split())


@dataclass(frozen=True)
class Example:
    text: str
    fallacy: Fallacy | None
    components: set[str] | None


def examples_of(debates: Sequence[LabelledDebate]) -> list[Example]:
    return [
        Example(
            sentence.text,
            debate.fallacies.get(sentence.seq),
            debate.components.get(sentence.seq, set()) if debate.argued else None,
        )
        for debate in debates
        for sentence in debate.sentences[: debate.labelled]
    ]


class MeanPooled(torch.nn.Module):
    """An encoder that gives one vector for a sentence."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        states = self.model(input_ids=input_ids, attention_mask=attention_mask)[0]
        mask = attention_mask.unsqueeze(-1).to(states.dtype)
        pooled: torch.Tensor = (states * mask).sum(1) / mask.sum(1)
        return pooled


class MultiTaskEncoder(torch.nn.Module):
    def __init__(self, recipe: Recipe, subtypes: Sequence[str]) -> None:
        super().__init__()
        base = transformers.AutoModel.from_pretrained(
            recipe.base, add_pooling_layer=False, attention_probs_dropout_prob=0.0
        )
        depth, width = base.config.num_hidden_layers, base.config.hidden_size
        lora = peft.LoraConfig(
            r=recipe.lora_rank,
            lora_alpha=2 * recipe.lora_rank,
            target_modules=["query", "key", "value", "dense"],
            layers_to_transform=list(
                range(round(depth * (1 - recipe.adapted_share_of_layers)), depth)
            ),
        )
        self.adapted = peft.get_peft_model(base, lora)
        self.encoder = MeanPooled(self.adapted)
        self.subtypes = list(subtypes)
        sizes = {
            "fallacy": 1,
            "types": len(FALLACY_TYPES),
            "subtypes": len(subtypes),
            "components": len(_COMPONENTS),
        }
        self.heads = torch.nn.ModuleDict(
            {name: torch.nn.Linear(width, size) for name, size in sizes.items()}
        )

    def loss(self, tokens: dict[str, torch.Tensor], batch: Sequence[Example]) -> torch.Tensor:
        vectors = self.encoder(tokens["input_ids"], tokens["attention_mask"])
        logits = {name: head(vectors).float() for name, head in self.heads.items()}

        def target(values: list[Any]) -> torch.Tensor:
            return torch.tensor(values, device=vectors.device)

        fallacies = [example.fallacy for example in batch]
        types = target([FALLACY_TYPES.index(f.type) if f else _IGNORED for f in fallacies])
        subtypes = target([self.subtypes.index(f.subtype) if f else _IGNORED for f in fallacies])
        components = target(
            [[float(kind in (each.components or ())) for kind in _COMPONENTS] for each in batch]
        )
        argued = target([[float(each.components is not None)] for each in batch])
        binary = functional.binary_cross_entropy_with_logits
        total: torch.Tensor = (
            binary(logits["fallacy"][:, 0], (types != _IGNORED).float(), reduction="sum")
            + 0.7 * functional.cross_entropy(logits["types"], types, reduction="sum")
            + 0.3 * functional.cross_entropy(logits["subtypes"], subtypes, reduction="sum")
            + 0.2 * binary(logits["components"], components, weight=argued, reduction="sum")
        )
        return total / len(batch)


def plan_batches(examples: Sequence[Example], recipe: Recipe) -> list[list[Example]]:
    """Every step: each epoch has all fallacies and fresh negatives, batched by length."""
    rng = random.Random(recipe.seed)
    positives = [example for example in examples if example.fallacy]
    negatives = [example for example in examples if not example.fallacy]
    rng.shuffle(negatives)
    quota = min(len(negatives), recipe.negatives_per_positive * len(positives))
    steps = []
    for epoch in range(recipe.epochs):
        drawn = [negatives[(epoch * quota + index) % len(negatives)] for index in range(quota)]
        varied = []
        for example in positives + drawn:
            text = neutral_text(example.text, rng.choice(_STAND_INS))
            text = as_caption(text) if rng.random() < recipe.caption_share else text
            varied.append(Example(text, example.fallacy, example.components))
        varied.sort(key=lambda example: len(example.text))
        size = recipe.batch_size
        batches = [varied[start : start + size] for start in range(0, len(varied), size)]
        rng.shuffle(batches)
        steps += batches
    return steps


def train_encoder(
    examples: Sequence[Example], recipe: Recipe, checkpoint: Path
) -> MultiTaskEncoder:
    """Trains, or resumes from `checkpoint`, on a GPU if there is one."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(recipe.seed)
    subtypes = sorted({example.fallacy.subtype for example in examples if example.fallacy})
    model = MultiTaskEncoder(recipe, subtypes).to(device)
    tokenizer = transformers.AutoTokenizer.from_pretrained(recipe.base)
    steps = plan_batches(examples, recipe)
    trainable = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    optimizer = torch.optim.AdamW(trainable.values(), lr=recipe.learning_rate, weight_decay=0.01)
    schedule = transformers.get_scheduler("linear", optimizer, len(steps) // 16, len(steps))

    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        model.load_state_dict(saved["weights"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        schedule.load_state_dict(saved["schedule"])
        done = saved["done"]

    model.train()
    progress = tqdm(steps[done:], desc="Training the encoder", initial=done, total=len(steps))
    for step, batch in enumerate(progress, start=done + 1):
        # Seeding each step makes a resumed run equal to an unbroken one.
        torch.manual_seed(recipe.seed + step)
        tokens = tokenizer(
            [example.text for example in batch],
            padding=True,
            truncation=True,
            max_length=MAX_TOKENS,
            return_tensors="pt",
        ).to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            loss = model.loss(tokens, batch)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(trainable.values(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if step % _CHECKPOINT_STEPS == 0 or step == len(steps):
            state = {
                "weights": trainable,
                "optimizer": optimizer.state_dict(),
                "schedule": schedule.state_dict(),
                "done": step,
            }
            draft = checkpoint.with_suffix(".partial")
            torch.save(state, draft)
            draft.replace(checkpoint)
    return model.eval().cpu()
