"""Real Postgres, Redis and S3 servers on free ports of this machine. `./test` installs them."""

import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest
import redis

from tests.processes import eventually, is_gone


class Server:
    """`kill` and `start` keep the port and the folder."""

    program = ""
    user = None

    def __init__(self):
        self.path = shutil.which(self.program)
        if self.path is None:
            pytest.skip(f"{self.program} is not on the PATH; ./test installs it")
        self.folder = Path(tempfile.mkdtemp(prefix=f"test-{self.program}-"))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = psutil.Popen(self.command(), cwd=self.folder, user=self.user, **quiet)
        eventually(self._is_up)

    def kill(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGSTOP)  # so that it starts no more children
            family = [self.process, *self.process.children(recursive=True)]
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            self.process.wait()
            eventually(lambda: all(map(is_gone, family)))

    def _is_up(self):
        assert self.process.poll() is None, f"{self.program} did not start"
        with suppress(psycopg.OperationalError, redis.RedisError, httpx.HTTPError):
            self.ping()
            return True


class Postgres(Server):
    program = "postgres"

    def __init__(self):
        super().__init__()
        self._numbers, self._prefix = itertools.count(), []
        if os.geteuid() == 0:  # Postgres refuses to run as root
            if all(folder.stat().st_mode & 1 for folder in Path(self.path).resolve().parents):
                self.user = "nobody"
                shutil.chown(self.folder, self.user)
            else:
                self._prefix = ["unshare", "--user"]
        initdb = [Path(self.path).with_name("initdb"), "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run([*self._prefix, *initdb], cwd=self.folder, user=self.user, check=True, capture_output=True)

    def command(self):
        return [*self._prefix, self.path, "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]

    def ping(self):
        psycopg.connect(self._url("postgres")).close()

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"


class Redis(Server):
    program = "redis-server"

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [self.path, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def ping(self):
        self.send("PING")

    def send(self, *command):
        with redis.Redis.from_url(self.url, retry=None) as client:
            return client.execute_command(*command)


class S3(Server):
    program = "minio"

    def __init__(self):
        super().__init__()
        (self.folder / "bucket").mkdir()
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "test-user",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def command(self):
        login = ["MINIO_ROOT_USER=test-user", f"MINIO_ROOT_PASSWORD={self.variables['AWS_SECRET_ACCESS_KEY']}"]
        options = ["--address", f"127.0.0.1:{self.port}", "--certs-dir", self.folder / ".certs"]
        return ["env", *login, "MINIO_BROWSER=off", "MINIO_UPDATE=off", self.path, "server", *options, self.folder]

    def ping(self):
        httpx.get(f"http://127.0.0.1:{self.port}/minio/health/cluster").raise_for_status()


@contextmanager
def small_disk(folder, size):
    """A file system of its own at this folder, which a test can fill."""
    folder.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("filling a disk needs the right to mount a small one")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request, tmp_path):
    """An empty, migrated database of each sort, with files in a folder and no worker."""
    from stanchion.migrations.upgrade import upgrade
    from stanchion.services.context import Backend
    from stanchion.settings import Settings

    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    backend = Backend(Settings(home=tmp_path / "home", database_url=url))
    upgrade(backend.database)
    yield backend
    backend.close()
