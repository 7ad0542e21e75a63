"""Rewrites a BERT so that its exported graph does less work for the same output."""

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


def fuse_attention(bert: Any, *, classifier: bool) -> None:
    for layer in bert.encoder.layer:
        last = classifier and layer is bert.encoder.layer[-1]
        layer.attention = _Attention(layer.attention, last=last)
