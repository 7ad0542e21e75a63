"""The `DEBATEWATCH_*` environment variables. docs/commands.md lists them."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from core.errors import DebatewatchError
from streams.kafka.cluster import Cluster, ClusterOptions

if TYPE_CHECKING:
    from core.analysis import Analysis
    from core.explanations.explainer import Explainer
    from core.models.detector import Detector
    from kb.location import Location

log = logging.getLogger(__name__)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DEBATEWATCH_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("debatewatch"))
    data: Path | None = None
    model: Path | None = None
    explainer: Path | None = None
    flags_per_hour: float | None = Field(default=None, ge=5, le=90)
    extra_types: bool = False
    llm_key: SecretStr = SecretStr("")
    embedder: str = "static"
    evidence: bool = True
    token: SecretStr = SecretStr("")
    milvus: str | None = Field(default=None, pattern=r"^(https?|tcp)://")
    milvus_token: SecretStr = SecretStr("")
    kafka: str | None = None
    contact: str = "no contact given"
    govinfo_key: SecretStr = SecretStr("")
    census_key: SecretStr = SecretStr("")
    openalex_key: SecretStr = SecretStr("")
    source_urls: dict[str, str] = {}

    @field_validator("home", "data", "model", "explainer")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    def cluster(self) -> Cluster | None:
        if self.kafka is None:
            return None
        return Cluster(servers=self.kafka, **dict(_load(_KafkaSettings)))

    def location(self, embedder: str | None = None) -> "Location":
        from kb.location import Location

        token = self.milvus_token.get_secret_value()
        return Location(self.home / "kb", embedder or self.embedder, self.milvus, token)

    @property
    def promoted_model(self) -> Path:
        return self.home / "models" / "promoted"

    @property
    def live_model(self) -> Path:
        from core.models.detector import SHIPPED_MODEL

        return self.model or (
            self.promoted_model if self.promoted_model.exists() else SHIPPED_MODEL
        )

    def load_explainer(self) -> "Explainer":
        from core.explanations.explainer import load_explainer

        return load_explainer(self.explainer)

    def _threshold(self) -> float | None:
        from core.models.detector import DetectorManifest

        if self.flags_per_hour is None:
            return None
        point = DetectorManifest.load(self.live_model).operating_point(self.flags_per_hour)
        log.info(
            "Aiming at %g flags an hour. Expect about %.0f%% of them to be fallacies.",
            *(point.flags_per_hour, 100 * point.precision),
        )
        return point.threshold

    def load_detector(self, *, beside_search: bool = False) -> "Detector":
        from core.models.detector import Detector
        from core.models.graph import CORES

        threads = max(1, CORES // 2) if beside_search else CORES
        return Detector(self.live_model, threshold=self._threshold(), threads=threads)

    def analysis(self, kb_version: str | None = None, *, backlog: bool = False) -> "Analysis":
        """With a `backlog`, scoring and searching overlap, and do better to split the cores."""
        from core.analysis import Analysis
        from kb.opening import open_evidence

        evidence = open_evidence(self.location(), kb_version) if self.evidence else None
        detector = self.load_detector(beside_search=backlog and self.evidence)
        return Analysis(detector, evidence, self.load_explainer(), self.extra_types)


class _KafkaSettings(BaseSettings, ClusterOptions):
    model_config = SettingsConfigDict(env_prefix="DEBATEWATCH_KAFKA_", env_ignore_empty=True)


def _load(kind: type[BaseSettings]) -> Any:
    try:
        return kind()
    except ValidationError as error:
        prefix = kind.model_config["env_prefix"]
        problems = (
            f"{prefix}{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors()
        )
        raise DebatewatchError("; ".join(problems)) from None


def load_settings() -> Settings:
    settings: Settings = _load(Settings)
    return settings
