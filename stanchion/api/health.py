"""Routes for whoever runs the service. They need no key, and tell nothing of any project's work."""

from collections.abc import Iterator
from contextlib import suppress

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from stanchion.errors import Unavailable
from stanchion.schemas.results import Health
from stanchion.services.context import Backend
from stanchion.services.health import check_ready, queue_figures
from stanchion.workers.node import Node


def health_router(node: Node, registry: CollectorRegistry) -> APIRouter:
    router = APIRouter(tags=["health"])
    registry.register(_Queue(node.backend))
    ProcessCollector(registry=registry)

    @router.get("/healthz")
    async def liveness() -> Health:
        """The process answers."""
        return Health(status="ok")

    @router.get("/readyz")
    def readiness() -> Health:
        """The database, the broker and the storage all work. Otherwise a 503 lists those that are `down`."""
        check_ready(node.backend, node.check_broker)
        return Health(status="ok")

    @router.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router


class _Queue(Collector):
    """Read from the database, so that any API process tells of every worker's jobs."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def collect(self) -> Iterator[Metric]:
        with suppress(Unavailable):
            figures = queue_figures(self._backend)
            jobs = GaugeMetricFamily("stanchion_jobs", "Stored jobs.", labels=["status", "kind"])
            for labels, count in figures.jobs.items():
                jobs.add_metric(labels, count)
            yield jobs
            yield GaugeMetricFamily(
                "stanchion_queue_wait_seconds", "Age of the oldest waiting job.", figures.longest_wait
            )
