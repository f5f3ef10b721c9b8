"""The compose file. tests/workers/test_faults.py runs its commands as plain processes."""

import pytest

from stanchion.settings import Settings
from tests.compose import PASSWORDS, compose_services, read_compose


@pytest.mark.parametrize("absent", PASSWORDS)
def test_no_password_has_a_default(absent):
    read = read_compose({name: value for name, value in PASSWORDS.items() if name != absent})
    assert read.returncode != 0
    assert absent in read.stderr


def test_whatever_keeps_running_has_a_health_check():
    assert {name for name, service in compose_services().items() if "healthcheck" not in service} == {"migrate"}


def test_only_the_api_is_published_so_workers_can_scale():
    published = {name: service["ports"] for name, service in compose_services().items() if "ports" in service}
    assert {name: ports[0]["host_ip"] for name, ports in published.items()} == {"api": "127.0.0.1"}


def test_the_api_and_workers_share_valid_settings_and_files():
    api, worker = (compose_services()[name] for name in ("api", "worker"))
    assert (api["environment"], api["volumes"]) == (worker["environment"], worker["volumes"])
    own = {name: value for name, value in api["environment"].items() if name.startswith("STANCHION_")}
    settings = Settings(**{name.removeprefix("STANCHION_").lower(): value for name, value in own.items()})
    assert "first@postgres" in settings.database_url
    assert "second@redis" in settings.broker_url
