"""Settings, from `ORDINA_*` environment variables."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ordina.core.runtime.resources import get_cpu_limit
from ordina.schemas.jobs import JobOptions
from ordina.schemas.limits import Limits
from ordina.storage.owners import Owner, compute_key_id


def _split_keys(keys: str | list[str]) -> list[str]:
    return keys.replace(",", " ").split() if isinstance(keys, str) else keys


def _split_groups(groups: str | list[list[str]]) -> list[list[str]]:
    return [group.split() for group in groups.split(",")] if isinstance(groups, str) else groups


def _validate_groups(groups: list[list[SecretStr]]) -> list[list[SecretStr]]:
    keys = [key for group in groups for key in group]
    if len(set(keys)) < len(keys):
        raise ValueError("a key is listed more than once")
    if any(len(group) == 1 for group in groups):
        raise ValueError("a group has only one key; separate a group's keys with spaces, and groups with commas")
    return groups


class Settings(BaseSettings, Limits, JobOptions):
    model_config = SettingsConfigDict(env_prefix="ORDINA_", env_ignore_empty=True, hide_input_in_errors=True)

    api_keys: Annotated[list[SecretStr], NoDecode, BeforeValidator(_split_keys)] = Field(default_factory=list)
    key_groups: Annotated[
        list[list[SecretStr]], NoDecode, BeforeValidator(_split_groups), AfterValidator(_validate_groups)
    ] = Field(default_factory=list)
    allow_anonymous: bool = False
    root_path: str = Field("", pattern=r"^(/[\w.~-]+)*/?$")
    threads: PositiveInt = Field(default_factory=get_cpu_limit)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    shutdown_seconds: PositiveFloat = 20

    def get_owners(self) -> list[Owner]:
        """Return the owner of each of `api_keys`. A key that appears only in `key_groups` authenticates nobody."""
        groups = [[compute_key_id(key.get_secret_value()) for key in group] for group in self.key_groups]
        group_by_key_id = {key_id: group for group in groups for key_id in group}
        key_ids = (compute_key_id(key.get_secret_value()) for key in self.api_keys)
        return [Owner(key_id, group_by_key_id.get(key_id, [key_id])) for key_id in key_ids]
