"""The two forms of a log."""

import json
import subprocess
import sys
from contextlib import ExitStack
from datetime import datetime

import pytest
import requests
import trustme

from tests.support.processes import free_port

FORGED = "2030-01-01 00:00:00,000 INFO berthline: forged"
NOISY = """
import logging, sys, threading, warnings
from berthline import log_formats

log_formats.use(sys.argv[1])
text = "".join(end + sys.argv[2] for end in "\\n\\r\\x0b\\x1b\\x85\\u2028") + "\\udc80"

def fail():
    raise ValueError(text)

logging.getLogger("library").warning("Said %s", text, extra={"request": "?private"})
warnings.warn(text)
thread = threading.Thread(target=fail, name="helper")
thread.start()
thread.join()
print("Printed", "in pieces")
fail()
"""


def noise(log_format):
    command = [sys.executable, "-c", NOISY, log_format, FORGED]
    ended = subprocess.run(command, capture_output=True, timeout=60)
    assert ended.returncode == 1
    return ended.stdout.decode(), ended.stderr.decode()


def records(output):
    found = [json.loads(line) for line in output.splitlines()]
    for record in found:
        assert record.keys() - {"traceback"} == {"time", "level", "logger", "message"}
        assert datetime.fromisoformat(record["time"]).tzinfo
    return found


def test_in_text_form_what_a_message_or_an_error_quotes_cannot_start_a_line():
    printed, log = noise("text")
    starts = [line.split()[2:4] for line in log.splitlines() if not line.startswith("  | ")]
    assert starts == [
        ["WARNING", "library:"],
        ["WARNING", "py.warnings:"],
        ["CRITICAL", "berthline:"],
        ["CRITICAL", "berthline:"],
    ]
    assert (log.count("Traceback"), "\x1b" in log) == (2, False)
    assert printed == "Printed in pieces\n"


def test_in_json_form_warnings_crashes_and_prints_are_each_one_object():
    printed, log = map(records, noise("json"))
    assert [each["level"] for each in log] == ["warning", "warning", "critical", "critical"]
    assert log[0]["message"].startswith(f"Said \n{FORGED}")
    assert "helper" in log[2]["message"]
    assert all(f"ValueError: \n{FORGED}" in each["traceback"] for each in log[2:])
    assert [each["message"] for each in printed] == ["Printed in pieces"]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["web"], 1, "needs BERTHLINE_REDIS_URL"),
        (["webhook", "--webhook-port=x"], 2, "--webhook-port"),
    ],
)
def test_a_refusal_to_start_is_json_too(product, words, status, cause):
    result = product.run(*words, "--log-format", "json")
    last = records(result.stdout)[-1]
    assert (result.returncode, last["level"]) == (status, "error")
    assert cause in last["message"]


@pytest.mark.slow
def test_every_role_writes_only_json_from_start_to_stop(product, redis_url):
    product.variables |= {"LOG_FORMAT": "json", "REDIS_URL": redis_url, "ADMIN_PASSWORD": None}
    product.variables["LOG_LEVEL"] = "error"
    for role in ("migrate", "admin-password"):
        assert "with the password" in records(product.run(role).stdout)[0]["message"]

    product.variables["LOG_LEVEL"] = "debug"
    pem = product.folder / "webhook.pem"
    trustme.CA().issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem)
    announcements = {
        ("web",): "Berthline is at",
        ("worker",): "The worker is running.",
        ("scheduler", "--simulate"): "The scheduler is running.",
        ("demo", "--port=0"): "The demo is running.",
        ("webhook", f"--tls-cert={pem}", f"--tls-key={pem}", f"--webhook-port={free_port()}"): (
            "The webhook is running."
        ),
    }
    with ExitStack() as stack:
        roles = {
            said: stack.enter_context(product.start(*words))
            for words, said in announcements.items()
        }
        for said, role in roles.items():
            role.until(lambda said=said, role=role: said in role.output(), said, timeout=180)
        requests.get(f"{product.url}/login/", headers={"Host": "other.example.org"}, timeout=30)
    for said, role in roles.items():
        assert any(said in record["message"] for record in records(role.output()))
    web = records(roles["Berthline is at"].output())
    assert "django.security.DisallowedHost" in [record["logger"] for record in web]
