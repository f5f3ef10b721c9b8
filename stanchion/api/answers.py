"""A table about a fit as a reply, with whatever is wrong with the fit's draws said first."""

from collections.abc import Callable

from fastapi import Request, Response

from stanchion.api.replies import heavy, table_reply
from stanchion.posterior.summaries.rows import Answer
from stanchion.services.fitted import Fitted


def reply(request: Request, fitted: Fitted, answer: Answer) -> Response:
    notices = list(dict.fromkeys([*fitted.diagnostics.problems, *answer.notices]))
    return table_reply(request, answer.rows, notices=notices)


async def heavy_reply(request: Request, fitted: Fitted, work: Callable[[], Answer]) -> Response:
    return await heavy(lambda: reply(request, fitted, work()))
