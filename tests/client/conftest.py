import pytest

from stanchion.client import Client


@pytest.fixture(scope="module")
def client(service):
    with Client(service.url) as client:
        yield client
