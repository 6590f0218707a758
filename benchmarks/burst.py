"""Times a scheduler from launch to its last binding, and how far its events and API lag."""

import asyncio
import itertools
import time

import requests

from benchmarks.client import CLAIMS, EVENTS, LEASES, PODS, Client, for_each
from benchmarks.contenders import BASELINE, launched
from benchmarks.progress import STALL_SECONDS, wait_for_count, wait_until_stable
from benchmarks.results import Figures
from benchmarks.stage import Stage
from scheduler.core.api.objects.devices import CLAIM_FINALIZER
from scheduler.core.api.rows import TaskState
from tests.support.kubernetes.devices import DRIVER
from tests.support.product import Product
from tests.support.waiting import until

_UNBOUND = [state.value for state in TaskState if state is not TaskState.BOUND]


async def drain(who: str, stage: Stage, *, with_lags: bool = False) -> Figures:
    if who == BASELINE:
        return await _bind_directly(stage)
    async with stage.client.watching(LEASES) as lease:
        began = time.monotonic()
        with launched(who, stage) as contender:

            def bound() -> int:
                contender.ensure_alive()
                return len(stage.bound.added_at)

            await wait_for_count(who, bound, stage.scene.startable)
            ended = max(stage.bound.added_at.values())
            figures = _rate_figures(stage, began)
            figures |= {"cpu_s": contender.cpu_seconds(), "memory_mib": contender.memory_mib()}
            if contender.product:
                renewals = itertools.pairwise([*lease.times, time.monotonic()])
                figures["lease_gap_s"] = max(later - earlier for earlier, later in renewals)
            if with_lags:
                figures |= await _lags(stage, contender.product, ended)
    if stage.bound.deleted_at:
        figures["evicted"] = len(stage.bound.deleted_at)
    await stage.check()
    return figures


async def _bind_directly(stage: Stage) -> Figures:
    """Posts precomputed bindings, to measure the highest rate that the API server allows."""
    scene, client = stage.scene, stage.client
    pods = (await client.read("GET", PODS))["items"] if scene.devices else ()
    uids = {pod["metadata"]["name"]: pod["metadata"]["uid"] for pod in pods}
    began = time.monotonic()

    async def bind(index: int) -> None:
        name = scene.pods[index]["metadata"]["name"]
        node = scene.nodes[index % len(scene.nodes)]["metadata"]["name"]
        if scene.devices:
            await _allocate(client, name, uids[name], node, f"d{index // len(scene.nodes)}")
        binding = {"metadata": {"name": name}, "target": {"name": node}}
        await client.send("POST", f"{PODS}/{name}/binding", binding)

    async with asyncio.TaskGroup() as group:
        group.create_task(for_each(range(scene.startable), bind))
        await wait_for_count(BASELINE, lambda: len(stage.bound.added_at), scene.startable)
    if scene.devices:
        await stage.check()
    return _rate_figures(stage, began)


async def _allocate(client: Client, name: str, uid: str, node: str, device: str) -> None:
    """The two writes that any scheduler must make to a pod's claim, which has the pod's name."""
    result = {"request": "gpu", "driver": DRIVER, "pool": node, "device": device}
    on_node = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    allocation = {
        "devices": {"results": [result]},
        "nodeSelector": {"nodeSelectorTerms": [on_node]},
    }
    consumer = {"resource": "pods", "name": name, "uid": uid}
    status = {"allocation": allocation, "reservedFor": [consumer]}
    await client.patch(f"{CLAIMS}/{name}", {"metadata": {"finalizers": [CLAIM_FINALIZER]}})
    await client.patch(f"{CLAIMS}/{name}/status", {"status": status})


def _rate_figures(stage: Stage, began: float) -> Figures:
    times = stage.bound.added_at.values()
    return {"pods_per_s": len(times) / (max(times) - began), "first_binding_s": min(times) - began}


async def _lags(stage: Stage, product: Product | None, ended: float) -> Figures:
    client, pods = stage.client, stage.scene.startable
    events = wait_until_stable("Events", lambda: client.count(EVENTS), every=0.5)
    if product:
        caught_up = asyncio.to_thread(_api_caught_up, product, pods)
        drained, shown = await asyncio.gather(events, caught_up)
        page = await asyncio.to_thread(_overview_seconds, product)
        figures = {"api_lag_s": shown - ended, "dashboard_lag_s": shown - ended + page}
    else:
        drained, figures = await events, {}
    dropped = pods - await client.count(EVENTS, "reason=Scheduled")
    return figures | {"events_lag_s": drained - ended, "events_dropped": dropped}


def _api_caught_up(product: Product, pods: int) -> float:
    def shows_all() -> bool:
        charged = product.get("queues/root/")["allocated"].get("pods") == pods
        # A queue's row may be stored before those of its tasks.
        return charged and not product.get("tasks/", state=_UNBOUND, limit=1)["results"]

    until(shows_all, "the API to show every binding", timeout=STALL_SECONDS, ignoring=(OSError,))
    return time.monotonic()


def _overview_seconds(product: Product) -> float:
    """How long the dashboard's first page takes, once signed in."""
    with requests.Session() as browser:
        token = browser.get(f"{product.url}/login/").cookies["csrftoken"]
        form = {"username": "admin", "password": product.password, "csrfmiddlewaretoken": token}
        browser.post(f"{product.url}/login/", form, allow_redirects=False)
        began = time.monotonic()
        page = browser.get(product.url, allow_redirects=False)
        if page.status_code != requests.codes.ok:
            raise RuntimeError(f"The dashboard answered {page.status_code}")
        return time.monotonic() - began
