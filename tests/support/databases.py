"""Redis and PostgreSQL on loopback. Each yields its URL."""

import os
import pwd
import secrets
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import redis

from tests.support.processes import free_port, running
from tests.support.programs import program


@contextmanager
def redis_server(folder, port=None):
    """Give the same `port` again to bring Redis back after an outage."""
    port = port or free_port()
    url = f"redis://127.0.0.1:{port}/0"
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with running(command, folder / "redis.log", cwd=folder) as process:
        with redis.Redis.from_url(url) as client:
            process.until(client.ping, ignoring=redis.ConnectionError)
        yield url


class Postgres:
    """A data folder whose server can be started and stopped, as often as a test likes."""

    def __init__(self, data, log):
        self._data, self._log, self._port = data, log, free_port()
        self._as_owner = {"cwd": data.parent}
        password = secrets.token_hex(16)
        self._address = f"postgres://berthline:{password}@127.0.0.1:{self._port}"
        self.url = f"{self._address}/postgres"

        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(data.parent, nobody.pw_uid, nobody.pw_gid)
            self._as_owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        password_file = data.parent / "password"
        password_file.write_text(password)
        options = ["--username=berthline", f"--pwfile={password_file}", "--auth=scram-sha-256"]
        options += ["--encoding=UTF8", "--no-locale", "--no-sync"]
        # Like the usual en_US, and unlike SQLite, it sorts without regard to case and punctuation.
        options += ["--locale-provider=icu", "--icu-locale=en-u-ka-shifted"]
        initdb = [program("initdb"), data, *options]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self._as_owner)

    @contextmanager
    def serving(self):
        command = [program("postgres"), "-D", self._data, "-h", "127.0.0.1", "-p", self._port]
        command += ["--unix_socket_directories=", "--fsync=off"]
        # SIGINT is its fast shutdown, which does not wait for clients to leave.
        with running(command, self._log, stop=signal.SIGINT, **self._as_owner) as process:
            process.until(lambda: self._execute("SELECT 1"), ignoring=psycopg.OperationalError)
            yield self.url

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(4)}"
        self._execute(f"CREATE DATABASE {name}")
        return f"{self._address}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            return connection.execute(statement).statusmessage


@contextmanager
def postgres_data(folder):
    """A `Postgres` that is not yet serving, and logs to `folder`."""
    # Not under pytest's folder, which `nobody` cannot enter.
    with tempfile.TemporaryDirectory(prefix="berthline-postgres-") as home:
        yield Postgres(Path(home) / "data", folder / "postgres.log")
