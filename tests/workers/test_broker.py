"""How the broker would be reached. Nothing here connects."""

import ssl

import pytest

from stanchion.workers.broker import Broker


def connections(url):
    app = Broker(url)._app
    return app.connection_for_read(), app.connection_for_write()


def test_another_celery_app_s_broker_is_not_used(monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    assert [connection.hostname for connection in connections("redis://ours")] == ["ours"] * 2


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("redis://ours", False),
        ("rediss://ours", {"ssl_cert_reqs": ssl.CERT_REQUIRED}),
        ("rediss://ours?ssl_ca_certs=/ca.pem", {"ssl_ca_certs": "/ca.pem"}),
    ],
)
def test_tls_checks_the_certificate(url, options):
    assert [connection.ssl or False for connection in connections(url)] == [options] * 2
