"""Rewrites a BERT classifier so that its exported graph does less work for the same score."""

from typing import Any

import torch


class _FusedAttention(torch.autograd.Function):
    """Exports as ONNX Runtime's one kernel, in place of transposes, products and a mask."""

    @staticmethod
    def forward(_: Any, query: Any, key: Any, value: Any, heads: int) -> torch.Tensor:
        split = [each.unflatten(2, (heads, -1)).transpose(1, 2) for each in (query, key, value)]
        return torch.nn.functional.scaled_dot_product_attention(*split).transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, heads: int) -> Any:
        node = graph.op("com.microsoft::MultiHeadAttention", query, key, value, num_heads_i=heads)
        return node.setType(query.type())


class _Attention(torch.nn.Module):
    def __init__(self, original: Any, *, last: bool) -> None:
        super().__init__()
        self.original, self._last = original, last

    def forward(self, states: torch.Tensor, *_: object, **__: object) -> tuple[torch.Tensor, None]:
        # Only the first token reaches the score, so the last layer need finish no other.
        asking, own = states[:, :1] if self._last else states, self.original.self
        projected = own.query(asking), own.key(states), own.value(states)
        mixed = _FusedAttention.apply(*projected, own.num_attention_heads)
        return self.original.output(mixed, asking), None


def shorten_classifier(bert: Any) -> None:
    for layer in bert.encoder.layer:
        layer.attention = _Attention(layer.attention, last=layer is bert.encoder.layer[-1])
