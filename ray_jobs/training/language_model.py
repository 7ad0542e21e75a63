"""A local language model that completes prompts, and can learn answers with LoRA."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from debatewatch.ray_jobs.training.hub import loading
from debatewatch.ray_jobs.training.loop import DEVICE, has_bf16

Exchange = tuple[str, str]
_LONGEST_REPLY_TOKENS = 80
_REPLY_MARK = "<the reply>"


def weight_type() -> torch.dtype:
    return torch.bfloat16 if DEVICE.type == "cuda" and has_bf16() else torch.float32


class LanguageModel:
    """A `trusted` model may run code of its own. `tokens` counts those scored, with padding."""

    def __init__(self, name: str, revision: str | None = None, *, trusted: bool = False) -> None:
        source = {"revision": revision, "trust_remote_code": trusted}
        with loading(name):
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
            self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(
                name, dtype=weight_type(), **source
            )
        self.model.to(DEVICE).eval()
        self.tokens = 0

    def _prompt(self, prompt: str) -> list[int]:
        if not self._tokenizer.chat_template:
            return list(self._tokenizer(f"{prompt}\n").input_ids)
        # Cutting at a finished reply passes over any reasoning channel that a template opens.
        turns = [{"role": "user", "content": prompt}, {"role": "assistant", "content": _REPLY_MARK}]
        chat = self._tokenizer.apply_chat_template(turns, tokenize=False)
        return self._encode(chat.rpartition(_REPLY_MARK)[0].rstrip(" "))

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    @torch.no_grad()
    def __call__(self, prompt: str) -> str:
        tokens = torch.tensor([self._prompt(prompt)], device=DEVICE)
        whole = self.model.generate(
            input_ids=tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=_LONGEST_REPLY_TOKENS,
            do_sample=False,
        )
        return str(self._tokenizer.decode(whole[0, tokens.shape[1] :], skip_special_tokens=True))

    def _next_tokens(self, rows: Sequence[list[int]], count: int) -> torch.Tensor:
        """The log-probabilities of what follows each of the last `count` tokens."""
        # Padding on the left lines the ends up, so that only their logits are computed.
        tokens, mask = (
            pad_sequence(each, batch_first=True, padding_side="left").to(DEVICE)
            for each in ([torch.tensor(r) for r in rows], [torch.ones(len(r)).long() for r in rows])
        )
        self.tokens += tokens.numel()
        logits: torch.Tensor = self.model(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=(mask.cumsum(1) - 1).clamp(min=0),
            logits_to_keep=count,
            use_cache=False,
        ).logits
        return logits.float().log_softmax(-1)

    def loss(self, exchanges: Sequence[Exchange]) -> torch.Tensor:
        """Over the answers' tokens alone."""
        answers = [[*self._encode(a), self._tokenizer.eos_token_id] for _, a in exchanges]
        rows = [self._prompt(p) + a[:-1] for (p, _), a in zip(exchanges, answers, strict=True)]
        chances = self._next_tokens(rows, max(map(len, answers)))
        own = [row[range(-len(a), 0), a] for row, a in zip(chances, answers, strict=True)]
        return -torch.cat(own).mean()

    def likelihoods(self, prompts: Sequence[str], answers: Sequence[str]) -> torch.Tensor:
        """The log-likelihood of each answer to each prompt. One-token answers share a pass."""
        rows, encoded = list(map(self._prompt, prompts)), list(map(self._encode, answers))
        found: dict[int, torch.Tensor] = {}
        for number, longest in sorted(enumerate(encoded), key=lambda each: -len(each[1])):
            if number not in found:
                chances = self._next_tokens([row + longest[:-1] for row in rows], len(longest))
                for other, answer in enumerate(encoded):
                    if other not in found and answer[:-1] == longest[: len(answer) - 1]:
                        found[other] = chances[:, range(len(answer)), answer].sum(1)
        return torch.stack([found[number] for number in range(len(answers))], 1)

    def add_adapter(self, seed: int) -> None:
        torch.manual_seed(seed)
        lora = peft.LoraConfig(r=16, lora_alpha=32, lora_dropout=0.05, target_modules="all-linear")
        if DEVICE.type == "cuda":
            # Long prompts would otherwise fill a GPU with a large model's activations.
            self.model.gradient_checkpointing_enable({"use_reentrant": False})
        self.model = peft.get_peft_model(self.model, lora)

    def save(self, folder: Path) -> None:
        """As an ordinary hub folder, with the adapter merged in."""
        self.model.merge_and_unload().save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
