"""`stanchion fit`: one model, from a file to its summary. As in `cli`, imports wait until they are needed."""

import atexit
import gc
import json
import signal
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stanchion import errors

if TYPE_CHECKING:
    from stanchion.client import Client

FAILED, INVALID, UNHEALTHY, UNAVAILABLE, INTERRUPTED = 1, 2, 3, 4, 130
_EXIT_CODES = {
    errors.InvalidInput: INVALID,
    errors.TooLarge: INVALID,
    errors.Unavailable: UNAVAILABLE,
    errors.QueueFull: UNAVAILABLE,
    errors.Unauthorized: UNAVAILABLE,
    errors.Forbidden: UNAVAILABLE,
}


def _priors(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[dict[str, str]]:
    priors = []
    for text in texts:
        distribution, *fields = (part.strip() for part in text.split(";"))
        if not all("=" in field for field in fields):
            raise click.BadParameter(f"Write it as 'normal(0, 1); class=sd; group=id', and not as '{text}'.")
        priors.append({"prior": distribution} | {k.strip(): v.strip() for k, v in (f.split("=", 1) for f in fields)})
    return priors


def _object(_: click.Context, __: click.Parameter, text: str | None) -> dict[str, Any]:
    try:
        value = json.loads(Path(text[1:]).read_bytes() if text and text.startswith("@") else text or "{}")
    except (OSError, ValueError) as error:
        raise click.BadParameter(str(error)) from error
    if not isinstance(value, dict):
        raise click.BadParameter("It must be one JSON object.")
    return value


def _writable(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and not path.parent.is_dir():
        raise click.BadParameter(f"There is no folder {path.parent}.")
    return path


_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command("fit")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("formula", nargs=-1, required=True)
@click.option("--family", help="The distribution of the response.  [default: gaussian]")
@click.option("--link", help="The link of the response's formula.")
@click.option("--prior", multiple=True, callback=_priors, help="As in 'normal(0, 1); class=sd; group=id'. Repeatable.")
@click.option("--chains", type=int, help="[default: 4]")
@click.option("--draws", type=int, help="Of each chain.  [default: 1000, or 500 for a huge model]")
@click.option("--seed", type=int, help="The same seed gives the same numbers.")
@click.option("--request", metavar="JSON", callback=_object, help="Any other fields of a fit request, or @FILE.")
@click.option("--read", metavar="JSON", callback=_object, help='How to read FILE, as in {"decimal": ","}.')
@click.option("--prob", default=0.95, show_default=True, type=click.FloatRange(0, 1, min_open=True, max_open=True))
@click.option("--report", type=_OUTPUT, callback=_writable, help="Write the HTML report here.")
@click.option("--json", "as_json", is_flag=True, help="Print the fit and its summary, or the error, as JSON.")
@click.option("--url", envvar="STANCHION_URL", show_envvar=True, help="A service to use; its key is STANCHION_API_KEY.")
@click.option("--name", help="The fit's name.")
@click.option("--alias", help="With --url: moves to this fit if it is healthy.")
def fit(
    file: Path,
    formula: tuple[str, ...],
    prior: list[dict[str, str]],
    request: dict[str, Any],
    read: dict[str, Any],
    prob: float,
    report: Path | None,
    as_json: bool,
    url: str | None,
    **fields: object,
) -> None:
    """Fit a model to FILE and print its summary. Without --url no server is needed, and nothing is stored.

    The exit code is 0 for a healthy fit, 1 if it failed, 2 for a mistake in the command or the data, 3 if the draws
    are not healthy, and 4 if the service could not be used.
    """
    if fields["alias"] and not url:
        raise click.UsageError("--alias needs --url, since without a service nothing is stored.")
    if taken := request.keys() & {"formula", "data", "dataset"}:
        raise click.UsageError(f"--request cannot hold {min(taken)}, which the arguments give.")
    sampler = request.pop("sampler", {})
    options = {**request, **(sampler if isinstance(sampler, dict) else {"sampler": sampler})}
    options |= {name: value for name, value in fields.items() if value is not None}
    if prior:
        options["priors"] = [*options.get("priors", []), *prior]
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)  # which cancels the fit, as Ctrl-C does
    try:
        with _client(url) as client, warnings.catch_warnings(action="ignore"):  # the output holds every notice
            job = client.fit(formula, file, **{**options, "read": read})
            if as_json:
                rows = job.summary(prob=prob).to_dicts()
                click.echo(json.dumps({**job.info.model_dump(mode="json"), "summary": rows}, indent=2))
            else:
                click.echo(job.text(prob) + (f"\n\nStored as {job.id}." if url else ""))
            if report:
                job.report(report)
    except errors.StanchionError as error:
        if as_json:
            click.echo(json.dumps({"error": {"code": error.code, "detail": error.detail, **error.fields}}, indent=2))
        click.echo(f"Error: {error.detail}", err=True)
        raise SystemExit(
            next((code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)), FAILED)
        ) from error
    except OSError as error:
        raise click.ClickException(str(error)) from error
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None
    finally:
        signal.signal(signal.SIGTERM, handler)
    raise SystemExit(0 if job.healthy else UNHEALTHY)


@contextmanager
def _client(url: str | None) -> Iterator["Client"]:
    """Without a URL, of a service that runs in this process for as long as it is needed."""
    if url:
        from stanchion.client import Client

        with Client(url) as client:
            yield client
        return

    from stanchion.workers.process import JobProcess

    first = JobProcess()  # it warms up while the rest loads
    atexit.register(gc.freeze)  # or a last collection of everything imported takes over half a second
    import httpx

    from stanchion.api.server import running
    from stanchion.client import Client
    from stanchion.services.keys import create_key
    from stanchion.settings import IN_PROCESS, Settings

    with tempfile.TemporaryDirectory(prefix="stanchion-") as home:
        # The limits may come from the environment, but not a team's database, broker or storage.
        own = {"home": home, "database_url": None, "broker_url": IN_PROCESS, "storage_url": None}
        settings = Settings(**own, log_level="error", shutdown_seconds=0)  # type: ignore[arg-type]
        with running(settings, first=first) as service:
            # The key keeps out the machine's other users, and a transport of our own keeps the data from any proxy.
            _, key = create_key(service.backend, "fit")
            with Client(service.url, key, transport=httpx.HTTPTransport()) as client:
                yield client
