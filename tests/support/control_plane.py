"""A real Kubernetes control plane on loopback, with RBAC and without kubelets."""

import base64
import itertools
import secrets
import signal
from contextlib import ExitStack, contextmanager

import requests
import trustme

from tests.support.kube import ApiError, Kube
from tests.support.processes import free_port, running
from tests.support.programs import program

# Each of these waits for a controller or a kubelet that is not there.
IDLE_ADMISSION_PLUGINS = "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection"


class ApiServer:
    def __init__(self, command, log, kube):
        self._command, self._log, self._kube = command, log, kube
        self._running = ExitStack()

    def start(self):
        started = running(self._command, self._log, stop=signal.SIGKILL)
        process = self._running.enter_context(started)
        # The server creates this Service a moment after it is ready. If `wipe` took it for a test's
        # object, the server would keep repairing it, and recording events about that.
        for path in ("/readyz", "/api/v1/namespaces/default/services/kubernetes"):
            process.until(
                lambda path=path: self._kube.request("GET", path),
                timeout=120,
                ignoring=(OSError, ApiError),
            )

    def kill(self):
        self._running.close()


class ControlPlane:
    def __init__(self, kube, authority, etcd_url, folder, server):
        self.kube = kube
        self.authority = authority  # Signs the server's certificate, and clients' too.
        self._etcd_url, self._folder, self._server = etcd_url, folder, server
        self._built_in = set(self._stored_keys())

    @contextmanager
    def server_killed(self):
        """Kill kube-apiserver, and start it again on the same port and etcd after the block."""
        self._server.kill()
        try:
            yield
        finally:
            self._server.start()

    def wipe(self):
        """Remove all that tests made. Doing so in etcd is instant, and passes by finalizers."""
        for built_in, run in itertools.groupby(self._stored_keys(), self._built_in.__contains__):
            if not built_in:
                keys = list(run)
                self._etcd("deleterange", keys[0], keys[-1] + b"\0")

    def scheduler(self, *flags):
        """A kube-scheduler for the length of a `with` block. A `--config` names the kubeconfig."""
        return self._component("kube-scheduler", flags)

    def controller_manager(self, *controllers, own_accounts=False):
        """A kube-controller-manager with only these controllers, such as `job-controller`."""
        flags = [f"--controllers={','.join(controllers)}", "--kube-api-qps=500"]
        flags.append(f"--use-service-account-credentials={own_accounts}")
        return self._component("kube-controller-manager", flags)

    def _component(self, name, flags):
        command = [program(name), f"--kubeconfig={self.kube.kubeconfig}", "--secure-port=0"]
        command += ["--leader-elect=false", *flags]
        return running(command, self._folder / f"{name}.log", stop=signal.SIGKILL)

    def _stored_keys(self):
        found = self._etcd("range", b"/registry/", b"/registry0", keys_only=True)
        return [base64.b64decode(entry["key"]) for entry in found["kvs"]]

    def _etcd(self, call, start, end, **options):
        span = {
            "key": base64.b64encode(start).decode(),
            "range_end": base64.b64encode(end).decode(),
        }
        response = requests.post(f"{self._etcd_url}/v3/kv/{call}", json=span | options, timeout=60)
        response.raise_for_status()
        return response.json()


@contextmanager
def etcd(folder):
    url, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    command = [
        program("etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
        "--unsafe-no-fsync",
    ]
    with running(command, folder / "etcd.log", stop=signal.SIGKILL) as process:
        process.until(lambda: requests.get(f"{url}/health", timeout=5).ok)
        yield url


@contextmanager
def control_plane(folder, *flags):
    """Start etcd and kube-apiserver, with their files and logs in `folder`.

    The flags are added to kube-apiserver's.
    """
    authority, token, port = trustme.CA(), secrets.token_hex(16), free_port()
    ca_file, pem_file, token_file = folder / "ca.crt", folder / "server.pem", folder / "tokens.csv"
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem_file)
    token_file.write_text(f"{token},admin,admin,system:masters\n")

    with etcd(folder) as etcd_url:
        command = [
            program("kube-apiserver"),
            f"--etcd-servers={etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            f"--tls-cert-file={pem_file}",
            f"--tls-private-key-file={pem_file}",
            f"--client-ca-file={ca_file}",
            f"--token-auth-file={token_file}",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={pem_file}",
            f"--service-account-signing-key-file={pem_file}",
            "--service-cluster-ip-range=10.96.0.0/24",
            f"--disable-admission-plugins={IDLE_ADMISSION_PLUGINS}",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            *flags,
        ]
        kube = Kube(f"https://127.0.0.1:{port}", ca_file, token, folder)
        server = ApiServer(command, folder / "kube-apiserver.log", kube)
        try:
            server.start()
            yield ControlPlane(kube, authority, etcd_url, folder, server)
        finally:
            server.kill()
