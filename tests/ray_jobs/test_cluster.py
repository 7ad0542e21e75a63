import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import requests

from infra.local_kafka import free_port
from tests.support import accepts_connections, need, wait_until

BIN = Path(sys.executable).parent


def write_documents(folder):
    records = ({"id": n, "text": f"Event number {n}.", "date": 1900 + n % 99} for n in range(1500))
    (folder / "history.jsonl").write_text("\n".join(map(json.dumps, records)))
    return folder / "history.jsonl"


def test_a_build_on_a_private_cluster_stays_on_loopback_and_equals_a_local_one(cli):
    need(shutil.which("strace"), "strace")
    documents, trace = write_documents(cli.folder), cli.folder / "trace"
    traced = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,bind", "-o", trace]
    build = [BIN / "debatewatch", "kb", "build", documents, "--ray", "--json"]
    # strace itself now and then gives up on a worker that dies as it is being resumed.
    for attempt in range(4):
        cli.env["DEBATEWATCH_HOME"] = str(cli.folder / f"on-ray-{attempt}")
        on_ray = subprocess.run([*traced, *build], env=os.environ | cli.env, capture_output=True)
        if b"strace: ptrace(" not in on_ray.stderr:
            break
    assert on_ray.returncode == 0, on_ray.stderr.decode()
    contacted = re.findall(r'connect\(.*?(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace.read_text())
    assert contacted
    assert set(contacted) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}

    cli.env["DEBATEWATCH_HOME"] = str(cli.folder / "local")
    assert cli.json("kb", "build", documents, "--no-ray") == [json.loads(on_ray.stdout)]


def test_a_build_is_submitted_as_a_job_and_only_with_the_token(cli):
    documents, job_port = write_documents(cli.folder), free_port()
    cluster = cli.start("cluster", "--port", free_port(), "--job-port", job_port)
    try:
        wait_until(lambda: accepts_connections(job_port))
        jobs = f"http://127.0.0.1:{job_port}/api/jobs/"
        assert requests.get(jobs, timeout=60).status_code == 401
        exports = [
            line for line in cluster.log.read_text().splitlines() if line.startswith("export")
        ]
        submit = f"{BIN}/ray job submit -- debatewatch kb build {documents}"
        done = subprocess.run(["sh", "-c", "\n".join([*exports, submit])], capture_output=True)
        assert done.returncode == 0, done.stdout.decode() + done.stderr.decode()
        assert [row["documents"] for row in cli.json("kb", "stats")] == [1500]
    finally:
        family = psutil.Process(cluster.pid).children(recursive=True)
        cluster.send_signal(signal.SIGINT)
        assert cluster.wait(60) == 0
    assert not psutil.wait_procs(family, timeout=30)[1]
