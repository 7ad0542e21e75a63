"""The `DEBATEWATCH_*` environment variables. docs/commands.md lists them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.evidence import CHECK_SCORE
from debatewatch.streams.kafka.cluster import Cluster, ClusterOptions

if TYPE_CHECKING:
    from debatewatch.kb.location import Location


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DEBATEWATCH_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("debatewatch"))
    kb: Path | None = None
    data: Path | None = None
    model: Path | None = None
    explainer: Path | None = None
    flags_per_hour: float | None = Field(default=None, ge=5, le=90)
    reader: str | None = None
    reader_calls: int = Field(default=300, ge=1)
    reader_seconds: float = Field(default=60, gt=0, le=3600)
    flag_everyone: bool = False
    llm_key: SecretStr = SecretStr("")
    embedder: str = "static"
    evidence: bool = True
    country: str | None = None
    check_score: float = Field(default=CHECK_SCORE, ge=0, le=1)
    token: SecretStr = SecretStr("")
    milvus: str | None = Field(default=None, pattern=r"^(https?|tcp)://")
    milvus_token: SecretStr = SecretStr("")
    kafka: str | None = None
    contact: str = "no contact given"
    govinfo_key: SecretStr = SecretStr("")
    census_key: SecretStr = SecretStr("")
    factcheck_key: SecretStr = SecretStr("")
    openalex_key: SecretStr = SecretStr("")
    source_urls: dict[str, str] = {}

    @field_validator("home", "kb", "data", "model", "explainer")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @field_validator("country")
    @classmethod
    def _as_code(cls, country: str | None) -> str | None:
        if country is None:
            return None
        from debatewatch.kb.document_countries import country_code

        if (code := country_code(country)) is None:
            raise ValueError(f"no country is named {country!r}. Give its code, such as US or GB")
        return code

    def cluster(self) -> Cluster | None:
        if self.kafka is None:
            return None
        return Cluster(servers=self.kafka, **dict(_load(_KafkaSettings)))

    def location(self, embedder: str | None = None) -> "Location":
        from debatewatch.kb.location import Location

        token = self.milvus_token.get_secret_value()
        return Location(self.kb or self.home / "kb", embedder or self.embedder, self.milvus, token)

    @property
    def promoted_model(self) -> Path:
        return self.home / "models" / "promoted"

    @property
    def live_model(self) -> Path:
        from debatewatch.core.models.detector import SHIPPED_MODEL

        return self.model or (
            self.promoted_model if self.promoted_model.exists() else SHIPPED_MODEL
        )


class _KafkaSettings(BaseSettings, ClusterOptions):
    model_config = SettingsConfigDict(env_prefix="DEBATEWATCH_KAFKA_", env_ignore_empty=True)


def _load(kind: type[BaseSettings], **given: Any) -> Any:
    try:
        return kind(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        prefix = kind.model_config["env_prefix"]
        problems = (
            f"{prefix}{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors()
        )
        raise DebatewatchError("; ".join(problems)) from None


def load_settings(**given: Any) -> Settings:
    settings: Settings = _load(Settings, **given)
    return settings
