"""Jobs on real Ray clusters that the product starts, with every connection watched."""

import contextlib
import csv
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import requests
from huggingface_hub import snapshot_download

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.ports import free_port
from debatewatch.core.sweep_reports import SweepReport, report_folder
from debatewatch.ray_jobs.cluster import connected, start_node
from debatewatch.ray_jobs.sweep.experiment import load_experiment
from tests.support import BIN, accepts_connections, need, wait_until

LOOPBACK = {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


@pytest.fixture
def contacted(cli):
    """Gives the addresses that the processes of `cli` have tried so far."""
    need(shutil.which("cc"), "a C compiler")
    log, watcher = cli.folder / "addresses", cli.folder / "watcher.so"
    source = Path(__file__).with_name("loopback_only.c")
    subprocess.run(["cc", "-shared", "-fPIC", f'-DLOG="{log}"', source, "-o", watcher], check=True)
    cli.env["LD_PRELOAD"] = str(watcher)
    return lambda: set(log.read_text().split())


def write_documents(folder):
    records = ({"id": n, "text": f"Event number {n}.", "date": 1900 + n % 99} for n in range(1500))
    (folder / "history.jsonl").write_text("\n".join(map(json.dumps, records)))
    return folder / "history.jsonl"


def test_a_build_on_a_private_cluster_stays_on_loopback_and_equals_a_local_one(cli, contacted):
    documents = write_documents(cli.folder)
    on_ray = cli.json("kb", "build", documents, "--ray")
    assert set() < contacted() <= LOOPBACK
    cli.env["DEBATEWATCH_HOME"] = str(cli.folder / "local")
    assert cli.json("kb", "build", documents, "--no-ray") == on_ray


def test_a_command_with_milvus_open_can_start_processes_as_ray_does(tmp_path):
    script = """if True:
        import pathlib, subprocess, click, debatewatch.cli

        @click.command()
        def start():
            from debatewatch.kb.location import Location

            milvus = Location(pathlib.Path.cwd(), "static", None, "").connect()
            # A long search for the program gives gRPC's threads time to run in the child.
            slow = {"PATH": "/nowhere:" * 5000 + "/bin:/usr/bin"}
            for _ in range(30):
                subprocess.run(["true"], env=slow, preexec_fn=int, check=True)
            milvus.close()

        debatewatch.cli.main(start)
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def test_jobs_are_submitted_and_a_sweep_survives_losing_a_node_and_its_job(cli, data, contacted):
    smoke = load_experiment("smoke", None, {})
    for model in smoke.models:
        snapshot_download(model, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    cli.env |= {"DEBATEWATCH_DATA": str(data), "HF_HUB_OFFLINE": "1"}
    port, job_port = free_port(), free_port()
    node = ("cluster", "--port", port, "--job-port", job_port, "--cpus", 1, "--gpus", 0)
    head = cli.start(*node)

    def submit(command="sweep --preset smoke"):
        exports = [line for line in head.log.read_text().splitlines() if line.startswith("export")]
        script = "\n".join([*exports, f"exec {BIN}/ray job submit -- {command}"])
        with (cli.folder / "job.log").open("w") as log:
            return subprocess.Popen(["sh", "-c", script], stdout=log, stderr=log)

    def finished():
        files = (cli.home / "sweeps" / "_shared").glob("*.outcome.json")
        return {file.name: (file.stat().st_mtime_ns, file.read_text()) for file in files}

    def nodes_with_trials():
        outcomes = [json.loads(text) for _, text in finished().values()]
        return {each["node"] for each in outcomes if each["tokens"]}

    try:
        wait_until(lambda: accepts_connections(job_port))
        assert requests.get(f"http://127.0.0.1:{job_port}/api/jobs/", timeout=60).status_code == 401
        build = submit(f"debatewatch kb build {write_documents(cli.folder)}")
        assert build.wait(300) == 0, (cli.folder / "job.log").read_text()
        built = {row["collection"]: row["documents"] for row in cli.json("kb", "stats")}
        assert built.pop("definitions")
        assert list(built.values()) == [1500]

        second, job = cli.start(*node, "--join"), submit()
        wait_until(lambda: len(nodes_with_trials()) == 2 or job.poll() or second.poll(), 300)
        assert second.poll() is None, second.log.read_text()
        assert job.poll() is None, (cli.folder / "job.log").read_text()
        before = finished()
        for process in family(second):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        wait_until(lambda: len(finished()) >= len(before) + 2)

        (driver,) = (p for p in family(head) if p.name() == "sweep")
        driver.kill()
        assert job.wait(120) != 0
        before = finished() | before
        resumed = submit()
        assert resumed.wait(400) == 0, (cli.folder / "job.log").read_text()
    finally:
        started = family(head)
        head.send_signal(signal.SIGINT)
        assert head.wait(60) == 0
    assert not psutil.wait_procs(started, timeout=30)[1]
    assert set() < contacted() <= LOOPBACK
    assert before.items() < finished().items()

    folder = report_folder(cli.home, "smoke")
    tables = {table.title.rpartition(": ")[2]: table for table in SweepReport.load(folder).tables}
    assert "Failed" not in tables
    assert len(tables["every configuration"].rows) == 3
    assert {(row["model"], row["retrieval"]) for row in tables["models"].rows} == {
        (model, retrieval) for model in smoke.models for retrieval in ("no", "yes")
    }
    trials = list(csv.DictReader((folder / "trials.csv").read_text("utf-8-sig").splitlines()))
    assert {each["method"] for each in trials} == {"encoder", "zero-shot", "few-shot", "lora"}
    assert len({each["node"] for each in trials}) == 2


def test_ray_is_not_started_on_windows(tmp_path, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    # Should the refusal ever go, nothing starts all the same.
    monkeypatch.setattr("subprocess.Popen", None)
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(DebatewatchError, match="WSL"):
        start_node(tmp_path, 1, 2, None, None)
    with pytest.raises(DebatewatchError, match="WSL"), connected(tmp_path):
        pass
