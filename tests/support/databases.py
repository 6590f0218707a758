"""Redis and PostgreSQL on loopback. Each yields its URL, and can be killed or frozen."""

import os
import pwd
import secrets
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import redis

from tests.support.processes import free_port, running
from tests.support.programs import program
from tests.support.waiting import until


class Server:
    """While it is `serving`, a test may kill it or freeze it, children and all."""

    @contextmanager
    def serving(self):
        with ExitStack() as self._runs:
            self._start()
            yield self.url

    @contextmanager
    def killed(self):
        """It is started again after the block."""
        for member in self._stop_all():
            with suppress(psutil.NoSuchProcess):
                member.kill()
        self._runs.close()
        try:
            yield
        finally:
            self._start()

    @contextmanager
    def frozen(self):
        members = self._stop_all()
        try:
            yield
        finally:
            for member in members:
                with suppress(psutil.NoSuchProcess):
                    member.resume()

    def _stop_all(self):
        # The parent first, so that no child is born unseen. Each has a process group of its own.
        parent = psutil.Process(self._process.pid)
        parent.suspend()
        until(lambda: parent.status() == psutil.STATUS_STOPPED)
        children = parent.children()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.suspend()
        return [*children, parent]


class Redis(Server):
    def __init__(self, folder, port=None):
        self._folder, self._port = folder, port or free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"

    def _start(self):
        folder, port = self._folder, self._port
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
        self._process = self._runs.enter_context(running(command, folder / "redis.log", cwd=folder))
        with redis.Redis.from_url(self.url) as client:
            self._process.until(client.ping, ignoring=redis.ConnectionError)


def redis_server(folder, port=None):
    """Give the same `port` again to bring Redis back after an outage."""
    return Redis(folder, port).serving()


class Postgres(Server):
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

    def _start(self):
        command = [program("postgres"), "-D", self._data, "-h", "127.0.0.1", "-p", self._port]
        command += ["--unix_socket_directories=", "--fsync=off"]
        # SIGINT is its fast shutdown, which does not wait for clients to leave.
        run = running(command, self._log, stop=signal.SIGINT, **self._as_owner)
        self._process = self._runs.enter_context(run)
        self._process.until(lambda: self._execute("SELECT 1"), ignoring=psycopg.OperationalError)

    @contextmanager
    def set_to(self, setting, value):
        """For every session, those that are open too."""
        self._reconfigure(f"SET {setting} = '{value}'")
        try:
            yield
        finally:
            self._reconfigure(f"RESET {setting}")

    def read_only(self):
        return self.set_to("default_transaction_read_only", "on")

    def _reconfigure(self, change):
        loaded = "SELECT pg_conf_load_time()"
        with psycopg.connect(self.url, autocommit=True) as connection:
            before = connection.execute(loaded).fetchone()
            connection.execute(f"ALTER SYSTEM {change}")
            connection.execute("SELECT pg_reload_conf()")
            until(lambda: connection.execute(loaded).fetchone() != before)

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
