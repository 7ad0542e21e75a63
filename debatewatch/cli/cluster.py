"""`debatewatch cluster`: Ray on this machine."""

import logging
import signal

import click

from debatewatch.cli.servers import PORT
from debatewatch.core.errors import DebatewatchError

log = logging.getLogger(__name__)


@click.command()
@click.option("--port", type=PORT, default=6379, help="Ray's own.")
@click.option("--job-port", type=PORT, default=8265, help="For ray job submit.")
@click.option("--join", is_flag=True, help="Add a node to the cluster that is at --port.")
@click.option("--cpus", type=click.IntRange(0), help="[default: all]")
@click.option("--gpus", type=click.IntRange(0), help="[default: all]")
def cluster(port: int, job_port: int, join: bool, cpus: int | None, gpus: int | None) -> None:
    """Run a one-machine Ray cluster, on loopback and behind a token, until Ctrl-C."""
    import shlex

    from debatewatch.ray_jobs.cluster import start_node, token_file
    from debatewatch.settings import load_settings

    home = load_settings().home
    # A shell starts background jobs with SIGINT ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with start_node(home, port, None if join else job_port, cpus, gpus) as node:
        log.info("Ray takes about 20 seconds to start. To submit jobs from another shell, set:")
        token = shlex.quote(str(token_file(home)))
        click.echo(f"export RAY_API_SERVER_ADDRESS=http://127.0.0.1:{job_port}")
        click.echo(f"export RAY_AUTH_MODE=token RAY_AUTH_TOKEN_PATH={token}")
        try:
            node.wait()
            raise DebatewatchError("Ray stopped by itself. Its messages are above.")
        except KeyboardInterrupt:
            node.terminate()
