"""What a sweep should try: a preset, changed by the user's own file and options."""

import dataclasses
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.evidence import Effort
from debatewatch.core.records import Record
from debatewatch.core.text_files import decode
from debatewatch.kb.configurations import Configuration, configurations

Task = Literal["detection", "classification", "relations", "propaganda"]
Protocol = Literal["paper", "live"]
Counts = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]
Rates = Annotated[tuple[PositiveFloat, ...], Field(min_length=1)]
# `transfer` learns from the relation task, and has propaganda's pairs in place of a test part.
# `leaking` is detection's rows, with queries that depend on their labels.
Dataset = Task | Literal["transfer", "leaking"]
FULL_PIPELINE = "full pipeline"
LEAKING_QUERY = "full pipeline, LEAKING the label"
_LARGEST_FILE = 100_000


class Experiment(Record):
    """docs/sweep.md describes each field. The defaults are the paper's."""

    model_config = ConfigDict(extra="forbid")

    protocol: Protocol = "paper"
    tasks: tuple[Task, ...] = Field(default=("detection", "classification"), min_length=1)
    encoders: tuple[str, ...] = ()
    decoders: tuple[str, ...] = ()
    batch_sizes: Counts = (8, 16)
    learning_rates: Rates = (2e-5, 3e-5, 5e-5)
    epochs: Counts = (3, 5)
    lora_learning_rates: Rates = (1e-4, 3e-4, 5e-4)
    lora_epochs: Counts = (1, 2, 3)
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**32)], ...] = Field(
        default=(14, 3, 42, 55, 89), min_length=1
    )
    exhaustive: bool = False
    finalists: PositiveInt = 3
    configurations: Literal["all", "ablation"] | tuple[str, ...] = "all"
    leaking_query: bool = False
    configuration_seeds: PositiveInt = 1
    embedders: tuple[str, ...] = Field(default=("sentence-roosebert", "sbert", "bge"), min_length=1)
    reranking: Literal["paper"] | Effort = "paper"
    rows: int | None = Field(default=None, ge=100)
    turn_words: int = Field(default=1000, ge=0)
    passage_words: PositiveInt = 1000
    max_tokens: int = Field(default=2048, ge=32)
    reach: PositiveInt = 1000
    liararg: Path | None = None
    note: str = ""

    @field_validator("*")
    @classmethod
    def _without_repeats(cls, value: Any) -> Any:
        return tuple(dict.fromkeys(value)) if isinstance(value, tuple) else value

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if not self.models:
            raise ValueError("name at least one model in encoders or decoders")
        if both := set(self.encoders) & set(self.decoders):
            raise ValueError(f"{min(both)} cannot be both an encoder and a decoder")
        known = self.ablation("detection")
        if isinstance(self.configurations, tuple) and set(self.configurations) - known.keys():
            raise ValueError(f"configurations is all, ablation, or a list from: {list(known)}")
        return self

    @property
    def models(self) -> tuple[str, ...]:
        return self.encoders + self.decoders

    @property
    def ordered_tasks(self) -> list[Task]:
        """Propaganda's queries need a relation classifier, so it brings that task with it."""
        needed: list[Task] = ["relations"] if "propaganda" in self.tasks else []
        first: list[Task] = [task for task in self.tasks if task != "propaganda"]
        return list(dict.fromkeys([*first, *needed, *self.tasks]))

    @property
    def datasets(self) -> list[Dataset]:
        names: list[Dataset] = [*self.ordered_tasks]
        if "propaganda" in names and self.tried("propaganda"):
            names.append("transfer")
        if "detection" in names and self.leaking_query:
            names.append("leaking")
        return names

    @property
    def used_embedders(self) -> list[str]:
        used = {each.embedder for task in self.ordered_tasks for each in self.tried(task)}
        return sorted(used | ({self.embedders[0]} if "leaking" in self.datasets else set()))

    def ablation(self, task: Task) -> dict[str, Configuration]:
        """The paper's best configuration for the task, then one change to it at a time."""
        full = Configuration("labels", self.embedders[0], "hybrid", dated=task == "detection")
        changes: dict[str, dict[str, Any]] = {
            FULL_PIPELINE: {},
            "relations without labels": {"query": "relations"},
            "sentence query": {"query": "sentence"},
            **{f"{name} embedder": {"embedder": name} for name in self.embedders[1:]},
            "bm25": {"strategy": "bm25"},
            "bm25, sentence query": {"strategy": "bm25", "query": "sentence"},
            "similarity": {"strategy": "similarity"},
            "date filter reversed": {"dated": not full.dated},
        }
        return {name: dataclasses.replace(full, **change) for name, change in changes.items()}

    def tried(self, task: Task) -> list[Configuration]:
        if task == "relations" or not self.configurations:
            return []
        if task == "propaganda":
            # The paper tunes only the embedder here, and the articles have no dates.
            return [Configuration("labels", name, "hybrid", False) for name in self.embedders]
        if self.configurations == "all":
            return configurations(self.embedders)
        ablation = self.ablation(task)
        names = ablation if self.configurations == "ablation" else self.configurations
        return [ablation[name] for name in names]


def _read(file: Path) -> dict[str, Any]:
    if file.stat().st_size > _LARGEST_FILE:
        raise DebatewatchError(f"{file} is over {_LARGEST_FILE:,} bytes, so it is not settings.")
    try:
        return tomllib.loads(decode(file.read_bytes()))
    except (tomllib.TOMLDecodeError, DebatewatchError, RecursionError) as error:
        raise DebatewatchError(f"{file} is not a TOML file: {error}") from None


def load_experiment(preset: str, file: Path | None, options: Mapping[str, Any]) -> Experiment:
    text = (resources.files(__package__) / "presets" / f"{preset}.toml").read_text("utf-8")
    try:
        return Experiment(**tomllib.loads(text) | (_read(file) if file else {}) | dict(options))
    except ValidationError as error:
        raise DebatewatchError(f"The sweep's settings are wrong: {describe(error)}") from None
