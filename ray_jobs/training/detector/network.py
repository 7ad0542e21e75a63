"""The small network that reads a window's sentence vectors together."""

from pathlib import Path

import torch
from torch import nn

from debatewatch.core.models.context import RELATION_CLASSES, SCORES, SLOTS, TRAITS
from debatewatch.core.models.detector import Logits
from debatewatch.core.records import CORPUS_TYPES

_WIDTH, _HEADS, _DROPOUT = 128, 4, 0.1
ABSENT = -1e4


def _mixer(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, 2 * _WIDTH),
        nn.GELU(),
        nn.Dropout(_DROPOUT),
        nn.Linear(2 * _WIDTH, outputs),
    )


class ContextNetwork(nn.Module):
    """Slot 0 is the sentence. Each other slot is read as a pair with it, and then all attend."""

    def __init__(self, encoder_width: int, types: int, layers: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(encoder_width)
        self.project = nn.Linear(encoder_width, _WIDTH)
        self.match = nn.Linear(encoder_width, _WIDTH, bias=False)
        self.traits = nn.Linear(TRAITS + 1, _WIDTH)
        self.pair = _mixer(4 * _WIDTH, _WIDTH)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                _WIDTH, _HEADS, 2 * _WIDTH, _DROPOUT, "gelu", batch_first=True, norm_first=True
            )
            for _ in range(layers)
        )
        self.sizes = [len(SCORES), types, len(CORPUS_TYPES)]
        self.alone = nn.Linear(encoder_width, sum(self.sizes))
        self.in_context = _mixer(_WIDTH, sum(self.sizes))
        self.links = _mixer(2 * _WIDTH, len(RELATION_CLASSES) + 2)

    def forward(self, vectors: torch.Tensor, traits: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """In the order of `Logits`. An empty slot has no traits."""
        empty = (1 - traits[..., 0]) * ABSENT
        vectors = self.norm(vectors)
        own, matched = self.project(vectors), self.match(vectors)
        unit = nn.functional.normalize(matched, dim=-1)
        cosines = 4 * (unit * unit[:, :1]).sum(-1, keepdim=True)
        placed = self.traits(torch.cat([traits, cosines], -1))
        pairs = own, own[:, :1].expand_as(own), matched * matched[:, :1], placed
        states = own + placed + self.pair(torch.cat(pairs, -1))
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=empty)
        sentence = (self.alone(vectors[:, 0]) + self.in_context(states[:, 0])).float()
        links = self.links(torch.cat([states, states[:, :1].expand_as(states)], -1)).float()
        return *sentence.split(self.sizes, -1), links[..., :-1], links[..., -1] + empty

    def export(self, file: Path) -> None:
        example = torch.zeros(1, SLOTS, self.project.in_features), torch.ones(1, SLOTS, TRAITS)
        torch.onnx.export(
            self.eval(),
            example,
            file,
            input_names=["vectors", "traits"],
            output_names=Logits._fields,
            opset_version=20,
            dynamo=False,
        )
