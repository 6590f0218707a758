"""Asks the API server which of the optional kinds it serves."""

import asyncio
import math
import time
from collections.abc import Iterable
from http import HTTPStatus
from typing import TypeVar

import msgspec
from msgspec import Struct

from scheduler.cluster.decode import Kind
from scheduler.cluster.kubernetes.client.api import Answer, Api, Request, undecodable

TIMEOUT_SECONDS = 10.0

T = TypeVar("T")


class DiscoveryError(Exception):
    """The API server did not say what it serves."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(str(answer))


class _GroupVersion(Struct, rename="camel"):
    group_version: str


class _Group(Struct):
    versions: list[_GroupVersion]


class _Groups(Struct):
    groups: list[_Group]


class _Resource(Struct):
    name: str


class _Resources(Struct):
    resources: list[_Resource] | None = None


class Discovery:
    """Discovery needs no permission, so it tells a missing kind from a forbidden one.

    The list of API groups is kept for `cache_seconds`, so that one request serves all kinds.
    """

    def __init__(self, api: Api, cache_seconds: float) -> None:
        self._api, self._cache_seconds = api, cache_seconds
        self._lock = asyncio.Lock()
        self._group_paths: set[str] = set()
        self._fetched_at = -math.inf

    async def first_served(self, versions: Iterable[Kind]) -> Kind | None:
        """Return the first of a kind's API versions that is served, or raise `DiscoveryError`."""
        group_paths = await self._served_group_paths()
        for kind in versions:
            group_path, _, resource = kind.path.rpartition("/")
            if group_path in group_paths and resource in await self._resources(group_path):
                return kind
        return None

    async def _served_group_paths(self) -> set[str]:
        async with self._lock:
            if time.monotonic() - self._fetched_at >= self._cache_seconds:
                groups = _decode(await self._get("/apis"), _Groups).groups
                self._group_paths = {
                    f"/apis/{each.group_version}" for group in groups for each in group.versions
                }
                self._fetched_at = time.monotonic()
        return self._group_paths

    async def _resources(self, group_path: str) -> set[str]:
        answer = await self._get(group_path)
        if answer.status == HTTPStatus.NOT_FOUND:  # The group's last CRD has just been deleted.
            return set()
        return {each.name for each in _decode(answer, _Resources).resources or ()}

    async def _get(self, path: str) -> Answer:
        return await self._api.send(Request("GET", path), TIMEOUT_SECONDS)


def _decode(answer: Answer, shape: type[T]) -> T:
    if not answer.ok:
        raise DiscoveryError(answer)
    try:
        return msgspec.json.decode(answer.body, type=shape)
    except msgspec.DecodeError as error:
        raise DiscoveryError(undecodable(error)) from error
