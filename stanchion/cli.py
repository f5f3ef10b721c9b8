"""The `stanchion` command.

Each command imports what it needs as it runs: help is instant, and a job process warms up while the rest loads.
"""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from stanchion.errors import StanchionError
from stanchion.fit_command import fit

if TYPE_CHECKING:
    from stanchion.services.context import Backend
    from stanchion.settings import Settings
    from stanchion.workers.node import Node


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except StanchionError as error:
            raise click.ClickException(error.detail) from error


@click.group(cls=_Commands)
@click.version_option(package_name="stanchion")
def main() -> None:
    """Bayesian multilevel models from brms-style formulas. Settings are STANCHION_* environment variables."""


main.add_command(fit)


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs API keys.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option("--no-worker", is_flag=True, help="Leave the jobs to `stanchion worker`.")
def serve(host: str, port: int, no_worker: bool) -> None:
    """Run the HTTP service."""
    with _node(with_worker=not no_worker) as node:
        from stanchion.api import server

        server.serve(node, host, port)


@main.command()
def worker() -> None:
    """Run jobs for a service that has the same settings."""
    with _node(with_worker=True):
        while True:
            signal.pause()


@main.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to date."""
    with _backend():
        click.echo("The database is up to date.")


@main.command()
def ready() -> None:
    """Exit with 0 if the database, the broker and the storage all work."""
    from stanchion.services.health import check_ready

    with _node(with_worker=False) as node:
        check_ready(node.backend, node.check_broker)


@main.group()
def keys() -> None:
    """Make, list and revoke API keys. Once there is one, every caller needs one."""


@keys.command("create")
@click.option("--project", default="default", show_default=True, help="The key sees this project's work alone.")
@click.option("--name", default="", help="Who or what the key is for.")
def create_key(project: str, name: str) -> None:
    """Print a new key. It is stored only as a hash, and cannot be shown again."""
    from stanchion.services import keys

    with _backend() as backend:
        id, key = keys.create_key(backend, project, name)
    click.echo(f"Made key {id} for the project {project}. Keep it now: it cannot be shown again.", err=True)
    click.echo(key)


@keys.command("list")
def list_keys() -> None:
    """Print each key's id, project, date, state and name."""
    from stanchion.services import keys
    from stanchion.services.records import moment

    with _backend() as backend:
        for key in keys.list_keys(backend):
            state = "revoked" if key.revoked_at else "active"
            click.echo(f"{key.id}\t{key.project}\t{moment(key.created_at):%Y-%m-%d}\t{state}\t{key.name}")


@keys.command("revoke")
@click.argument("id")
def revoke_key(id: str) -> None:
    """Stop the key with this ID from working, at once."""
    from stanchion.services import keys

    with _backend() as backend:
        keys.revoke_key(backend, id)


def _settings() -> "Settings":
    from pydantic import ValidationError

    from stanchion.logs import configure_logs
    from stanchion.settings import Settings

    try:
        settings = Settings()
    except ValidationError as error:
        lines = ("".join(f"STANCHION_{part}: ".upper() for part in e["loc"][:1]) + e["msg"] for e in error.errors())
        raise click.ClickException("\n".join(lines)) from error
    configure_logs(settings)
    return settings


@contextmanager
def _backend() -> Iterator["Backend"]:
    from stanchion.migrations.upgrade import upgrade
    from stanchion.services.context import Backend

    backend = Backend(_settings())
    try:
        upgrade(backend.database)
        yield backend
    finally:
        backend.close()


@contextmanager
def _node(*, with_worker: bool) -> Iterator["Node"]:
    from stanchion.workers.process import JobProcess

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    first = JobProcess() if with_worker else None
    from stanchion.workers.node import open_node

    with open_node(_settings(), first) as node:
        yield node
