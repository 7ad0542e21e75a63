"""The settings of a training run. The defaults are the shipped models'."""

from pydantic import Field

from debatewatch.core.records import Record


class Adaptation(Record):
    base: str = "FacebookAI/roberta-base"
    epochs: int = Field(default=4, ge=1)
    learning_rate: float = 4e-4
    batch_size: int = 24
    max_tokens: int = 96
    lora_rank: int = 16
    # Adapting only the upper layers stops back-propagation early, which saves time on a CPU.
    adapted_share_of_layers: float = 0.75
    caption_share: float = 0.15
    seed: int = 14


class Recipe(Adaptation):
    negatives_per_positive: int = 3
    outside_corpora: bool = True
    # Appeals to emotion are over half of the labels, and would otherwise swallow the rare types.
    prior_damping: float = 0.5
    relation_debates: int = Field(default=10, ge=1)


class RetrieverRecipe(Record):
    base: str = "sentence-transformers/all-MiniLM-L6-v2"
    epochs: int = Field(default=1, ge=1)
    learning_rate: float = 2e-5
    batch_size: int = 32
    seed: int = 14
