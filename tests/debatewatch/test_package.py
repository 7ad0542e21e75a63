import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support import BIN, DEMO

SCRIPT = """import sys, core, kb, streams, debatewatch
monitor = debatewatch.Monitor.load(evidence=False)
results = list(monitor.analyze(sys.argv[1], date="2024-10-01"))
print(core.MINE, kb.MINE, streams.MINE, any(each.flagged for each in results), debatewatch.__file__)
"""


def test_the_wheel_built_from_the_sdist_works_beside_a_users_own_modules(tmp_path):
    def run(*command, **options):
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options)

    # With no option, uv builds the sdist, and then the wheel from that.
    run(BIN / "uv", "build", "--quiet", "--out-dir", tmp_path, Path(__file__).parents[2])
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {n.split("/")[0] for n in names if ".dist-info" not in n} == {"debatewatch"}
    assert len(names) == len(set(names))

    site, project = tmp_path / "site", tmp_path / "project"
    install = ["pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
    run(BIN / "uv", *install, "--target", site, wheel)
    project.mkdir()
    for name in ("core", "kb", "streams"):
        (project / f"{name}.py").write_text(f"MINE = {name!r}")
    (project / "script.py").write_text(SCRIPT)
    variables = os.environ | {"PYTHONPATH": str(site)}
    done = run(sys.executable, "script.py", DEMO, cwd=project, env=variables)
    assert done.stdout.split() == [
        *("core", "kb", "streams", "True"),
        str(site / "debatewatch" / "__init__.py"),
    ]
