"""The FastAPI app."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.middleware import Middleware
from fastapi.middleware.cors import CORSMiddleware
from prometheus_client import CollectorRegistry

from stanchion.api.access import known_parameters
from stanchion.api.bodies import Bodies
from stanchion.api.gate import Gate
from stanchion.api.health import health_router
from stanchion.api.observing import Observer
from stanchion.api.openapi import document
from stanchion.api.problems import handle_errors
from stanchion.api.replies import open_pools
from stanchion.api.routers import ROUTERS
from stanchion.api.waiting import Watcher
from stanchion.workers.node import Node

_EXPOSED = ["Location", "Link", "Retry-After", "Content-Disposition", "X-Request-ID", "Stanchion-Fit"]


def create_app(node: Node) -> FastAPI:
    settings, registry, watcher = node.backend.settings, CollectorRegistry(), Watcher(node.backend)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        open_pools(settings.heavy_reads)
        watching = asyncio.create_task(watcher.run())
        yield
        watching.cancel()

    cors = Middleware(
        CORSMiddleware,
        allow_origins=settings.cors_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=_EXPOSED,
    )
    app = FastAPI(
        title="Stanchion",
        summary="Bayesian multilevel models from brms-style formulas.",
        version=version("stanchion"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        dependencies=[Depends(known_parameters)],
        middleware=[
            Middleware(Observer, registry=registry),
            *([cors] if settings.cors_origins else []),
            Middleware(Gate, backend=node.backend),
            Middleware(Bodies, settings=settings),
        ],
    )
    app.state.watcher = watcher
    app.openapi = partial(document, app)  # type: ignore[method-assign]
    handle_errors(app)
    for router in (*ROUTERS, health_router(node, registry)):
        app.include_router(router)
    return app
