"""What several end-to-end tests set up or look at."""

import json
import time
from contextlib import contextmanager

import requests
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.waiting import until

TWO_CORES = """
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: a, resources: {max: {vcore: 2}}}
"""

LENDING = """
partitions:
  - queues:
      - name: root
        submitacl: "*"
        properties: {preemption.delay: 1ms}
        queues:
          - {name: owner, resources: {guaranteed: {vcore: 4}}}
          - {name: borrower}
"""


def scheduling(product, kubeconfig, queues, *flags):
    """Runs `berthline up` for the length of a `with` block, which begins once it schedules."""
    file = product.queue_file(queues)
    return product.scheduling("up", "--kubeconfig", kubeconfig, "--queues", file, *flags)


def holder(kube):
    """Who holds the scheduler's Lease, if anyone does."""
    ours = (each for each in kube.list("Lease") if each["metadata"]["name"] == "berthline")
    return next((lease["spec"].get("holderIdentity") for lease in ours), None)


@contextmanager
def told(product, topic):
    """Fails unless the live feed announces `topic` after the block has begun."""
    headers = {"Authorization": f"Bearer {product.token}"}
    url = f"ws://127.0.0.1:{product.port}/ws/live/"
    # It answers 503 until the web server has noticed that Redis is back.
    with until(lambda: connect(url, additional_headers=headers), ignoring=InvalidStatus) as feed:
        yield
        deadline = time.monotonic() + 30
        while topic not in json.loads(feed.recv(deadline - time.monotonic())).get("topics", ()):
            pass


def probe(port, path):
    response = requests.get(f"http://127.0.0.1:{port}{path}", timeout=30)
    return response.status_code, " ".join(response.json()["problems"])
