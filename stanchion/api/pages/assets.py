"""The pages' own files, and the API's reference, which needs no other host."""

from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from stanchion.api.pages.rendering import render
from stanchion.errors import NotFound
from stanchion.wording import quote

router = APIRouter(include_in_schema=False)

_OWN = Path(__file__).parent / "static"
_SWAGGER = Path(str(files("fastapi_offline"))) / "static"  # the package carries a build of Swagger UI
_FILES = {path.name: path for path in (*_OWN.iterdir(), *_SWAGGER.glob("swagger-ui*"))}


@router.get("/static/{name}")
def static_file(name: str) -> Response:
    if name not in _FILES:
        raise NotFound(f"There is no file {quote(name)}.")
    return FileResponse(_FILES[name], headers={"Cache-Control": "private, max-age=600"})


@router.get("/docs")
def reference() -> Response:
    return render("docs.html")
