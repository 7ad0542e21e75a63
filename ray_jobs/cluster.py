"""Starts Ray so that it talks to loopback only. Nothing else in the project may start it.

By default Ray 2.60 probes cloud metadata addresses and posts a report, even with usage statistics
off, and lets anyone who reaches its job port run code.
"""

import contextlib
import os
import platform
import secrets
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import cache_folder

_LOOPBACK = "127.0.0.1"
_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    # Otherwise Ray finds its own address by opening a socket to an outside one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_PROMETHEUS_HOST": "disabled",
    "RAY_GRAFANA_HOST": "DISABLED",
    "AWS_EC2_METADATA_DISABLED": "true",
    # Without these two, Ray Data stalls on a two-core machine.
    "RAY_worker_niceness": "0",
    "RAY_DATA_PARQUET_FOOTER_NUM_ACTORS": "1",
    "RAY_AUTH_MODE": "token",
}
_QUIET = {"logging_level": "ERROR", "log_to_driver": False}


def can_start() -> bool:
    """On Windows, Python finds the home folder without reading HOME, so Ray's probe would run."""
    return platform.system() != "Windows"


def token_file(home: Path) -> Path:
    path = home / "ray" / "auth_token"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(secrets.token_hex(32), "utf-8")
    return path


def environment(home: Path) -> dict[str, str]:
    """Variables for any process that starts Ray. `home` is debatewatch's state folder."""
    if not can_start():
        raise DebatewatchError(
            "On Windows, Ray cannot be kept from contacting cloud metadata addresses. "
            "Run this command in WSL."
        )
    token = token_file(home)
    # Ray skips its metadata probe only if it finds this file in the home folder.
    (token.parent / "ray_bootstrap_config.yaml").write_text("{}\n", "utf-8")
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    return _SETTINGS | {
        "HOME": str(token.parent),
        "RAY_AUTH_TOKEN_PATH": str(token),
        # Moving HOME must not move the caches or the state.
        "DEBATEWATCH_HOME": str(home),
        "DEBATEWATCH_CACHE": str(cache_folder()),
        "HF_HOME": os.environ.get("HF_HOME", str(cache / "huggingface")),
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")]),
    }


def _join(port: int, cpus: int | None, gpus: int | None) -> None:
    """As `ray.cluster_utils` adds a node. `ray start` will not, with the loopback setting on."""
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    options = RayParams(
        gcs_address=f"{_LOOPBACK}:{port}",
        node_ip_address=_LOOPBACK,
        num_cpus=cpus,
        num_gpus=gpus,
        dashboard_agent_listen_port=0,
        include_log_monitor=False,
    )
    node = Node(options, head=False)
    while not node.dead_processes():
        time.sleep(1)


def start_node(
    home: Path, port: int, job_port: int | None, cpus: int | None, gpus: int | None
) -> subprocess.Popen[bytes]:
    """A head that takes jobs at `job_port`, or else a node of the head at `port`.

    SIGTERM ends it cleanly.
    """
    if job_port:
        command = [str(Path(sysconfig.get_path("scripts"), "ray")), "start", "--head", "--block"]
        command += [f"--node-ip-address={_LOOPBACK}", f"--port={port}", "--disable-usage-stats"]
        command += [f"--dashboard-host={_LOOPBACK}", f"--dashboard-port={job_port}"]
        # A port of 0 lets the system choose, so that nodes on one machine do not collide.
        command += ["--dashboard-agent-listen-port=0", "--min-worker-port=0", "--max-worker-port=0"]
        counts = {"cpus": cpus, "gpus": gpus}
        command += [f"--num-{name}={count}" for name, count in counts.items() if count is not None]
    else:
        script = f"from {__name__} import _join; _join({port}, {cpus}, {gpus})"
        command = [sys.executable, "-c", script]
    variables = os.environ | environment(home)
    variables.pop("RAY_ADDRESS", None)
    return subprocess.Popen(
        command, env=variables, stdout=subprocess.DEVNULL, start_new_session=True
    )


@contextlib.contextmanager
def connected(home: Path) -> Iterator[None]:
    """Joins the cluster at `RAY_ADDRESS`, or else runs a private one for the block."""
    address = os.environ.get("RAY_ADDRESS")
    before = dict(os.environ)
    if address:
        # That cluster's owner chose its authentication.
        os.environ.update({k: v for k, v in _SETTINGS.items() if "USAGE" in k or "METADATA" in k})
    else:
        os.environ.update(environment(home))
    import ray

    try:
        if address:
            ray.init(address, **_QUIET)
        else:
            ray.init("local", _node_ip_address=_LOOPBACK, include_dashboard=False, **_QUIET)
    except ConnectionError as error:
        raise DebatewatchError(
            f"Cannot reach Ray at {address}: {error}. Check RAY_ADDRESS."
        ) from None
    except Exception as error:  # Ray raises a bare one if its processes are slow to start.
        raise DebatewatchError(
            f"Ray did not start; on a busy machine, try again. {error}"
        ) from error
    try:
        yield
    finally:
        ray.shutdown()
        os.environ.clear()
        os.environ.update(before)
