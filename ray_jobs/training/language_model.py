"""A local language model that completes prompts, and can learn answers with LoRA."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from core.errors import DebatewatchError
from ray_jobs.training.loop import DEVICE

Exchange = tuple[str, str]
_LONGEST_REPLY_TOKENS = 80


class LanguageModel:
    def __init__(self, name: str) -> None:
        dtype = torch.bfloat16 if DEVICE.type == "cuda" else torch.float32
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
        except (OSError, ValueError) as error:
            raise DebatewatchError(f"Could not load the model {name!r}: {error}") from None
        self.model.to(DEVICE).eval()

    def _prompt(self, prompt: str) -> list[int]:
        if not self._tokenizer.chat_template:
            return list(self._tokenizer(f"{prompt}\n").input_ids)
        turn = [{"role": "user", "content": prompt}]
        return list(self._tokenizer.apply_chat_template(turn, add_generation_prompt=True).input_ids)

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

    def loss(self, exchanges: Sequence[Exchange]) -> torch.Tensor:
        """Over the answers' tokens alone."""
        closing = [self._tokenizer.eos_token_id]
        answers = [
            self._tokenizer.encode(a, add_special_tokens=False) + closing for _, a in exchanges
        ]
        rows = [self._prompt(p) + a for (p, _), a in zip(exchanges, answers, strict=True)]
        # Padding on the left lines the answers up, so that only their logits are computed.
        tokens, mask = (
            pad_sequence(each, batch_first=True, padding_side="left").to(DEVICE)
            for each in ([torch.tensor(r) for r in rows], [torch.ones(len(r)).long() for r in rows])
        )
        longest = max(map(len, answers))
        logits = self.model(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=(mask.cumsum(1) - 1).clamp(min=0),
            logits_to_keep=longest + 1,
            use_cache=False,
        ).logits
        chances = logits[:, :-1].float().log_softmax(-1).gather(2, tokens[:, -longest:, None])
        own = [row[-len(answer) :, 0] for row, answer in zip(chances, answers, strict=True)]
        return -torch.cat(own).mean()

    def add_adapter(self, seed: int) -> None:
        torch.manual_seed(seed)
        lora = peft.LoraConfig(r=16, lora_alpha=32, lora_dropout=0.05, target_modules="all-linear")
        self.model = peft.get_peft_model(self.model, lora)

    def save(self, folder: Path) -> None:
        """As an ordinary hub folder, with the adapter merged in."""
        self.model.merge_and_unload().save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
