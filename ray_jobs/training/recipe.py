"""The settings of a training run. The defaults are the shipped models'."""

from pydantic import Field

from debatewatch.core.records import Record

_LOSS_WEIGHTS = {
    "priority": 2.0,
    "strength": 0.3,
    "fallacious": 0.5,
    "styled": 1.0,
    "checkable": 0.2,
    "claim": 0.1,
    "premise": 0.1,
    "types": 0.5,
    "relations": 0.2,
    "denials": 0.3,
}


class Adaptation(Record):
    base: str = "FacebookAI/roberta-base"
    epochs: int = Field(default=4, ge=1)
    learning_rate: float = 4e-4
    batch_size: int = 24
    max_tokens: int = 96
    # A pass takes as long as its layers, and the top ones matter least.
    most_layers: int | None = None
    # On a CPU it takes a fifth of the time.
    dropout: bool = True
    lora_rank: int = 16
    # Adapting only the upper layers stops back-propagation early, which saves time on a CPU.
    adapted_share_of_layers: float = 0.75
    caption_share: float = 0.15
    seed: int = 14


class Recipe(Adaptation):
    """The encoder learns first, and then the context network. `weights` are the labels'."""

    epochs: int = Field(default=3, ge=1)
    learning_rate: float = 5e-4
    batch_size: int = 32
    most_layers: int | None = 10
    lora_rank: int = 32
    adapted_share_of_layers: float = 0.8
    dropout: bool = False
    # Of the sentences that nobody took for a fallacy, the encoder reads this share in each epoch.
    plain_share: float = 0.16
    context_layers: int = 2
    context_epochs: int = Field(default=3, ge=1)
    context_learning_rate: float = 1e-3
    context_batch_size: int = 128
    weights: dict[str, float] = _LOSS_WEIGHTS
    # Appeals to emotion are over half of the corpus's labels, and would swallow its rare types.
    prior_damping: float = 0.5
    # The primary debates, and the model-written exchanges.
    beyond_the_archive: bool = True
    # A user's labels are few, so each epoch sees them this often.
    own_repeats: int = 3
    written_offset: float = 0.7
    # At 1, the labels blame each party as often. At 0 they are left as they are.
    party_balance: float = 0.5


class RetrieverRecipe(Record):
    base: str = "sentence-transformers/all-MiniLM-L6-v2"
    epochs: int = Field(default=1, ge=1)
    learning_rate: float = 2e-5
    batch_size: int = 32
    seed: int = 14
