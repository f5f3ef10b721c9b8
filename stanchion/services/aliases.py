"""Aliases: names that stand for a fit, and move only to one that can be trusted."""

from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from stanchion.errors import Conflict
from stanchion.schemas.aliases import Alias, AliasName, AliasOutcome, AliasRequest
from stanchion.schemas.common import Notice
from stanchion.schemas.fits import FitRequest, FitResult
from stanchion.schemas.jobs import Status
from stanchion.schemas.results import Page
from stanchion.services.context import Backend, Context
from stanchion.services.data_check import DataCheck
from stanchion.services.records import Paging, by_id, missing, moment, page
from stanchion.storage.records import AliasRecord, FitRecord, JobRecord, Now

_HISTORY = 100
_FORCE = 'Send `"force": true` to move the alias all the same.'
_NAME: TypeAdapter[Any] = TypeAdapter(AliasName)


def fit_job(session: Session, fit: str) -> JobRecord:
    """The job of the fit with this id or alias."""
    alias = _find(session, fit)
    return by_id(session, JobRecord, alias.fit_id if alias else fit, "fit or alias", JobRecord.kind == "fit")


def get_alias(context: Context, name: str) -> Alias:
    with context.read() as session:
        return _show(_get(session, name))


def list_aliases(context: Context, paging: Paging) -> Page[Alias]:
    return page(context, select(AliasRecord), AliasRecord.name, paging, _show)


def put_alias(context: Context, name: str, request: AliasRequest) -> Alias:
    check = DataCheck(context.files)
    with context.read() as session:  # files are read first, so that the project's other writes do not wait for them
        job, alias = fit_job(session, request.fit), _find(session, name)
        if alias and not request.force and job.status == Status.SUCCEEDED and _goes_on(alias, job.id):
            check.objection(session, alias.fit_id, job.id)
    with context.write() as session:
        job, alias = fit_job(session, request.fit), _find(session, name)
        flaw = _flaw(job)
        if alias is None or alias.fit_id != job.id:
            if job.status != Status.SUCCEEDED:
                raise Conflict(f"{flaw} An alias can stand only for a fit that has succeeded.", code="no_result")
            if alias and not request.force:
                if flaw:
                    raise Conflict(f"{flaw} {_FORCE}", code="unhealthy_fit")
                if _goes_on(alias, job.id) and (broken := check.objection(session, alias.fit_id, job.id)):
                    raise Conflict(f"{broken} {_FORCE}", code="data_changed")
            alias = _move(session, alias, name, job.id, "It was set by request.")
        return _show(alias, *([Notice(code="unhealthy_fit", message=flaw)] if flaw else []))


def delete_alias(context: Context, name: str) -> None:
    with context.write() as session:
        session.delete(_get(session, name))


def check_ahead(backend: Backend, project: str, job_id: str) -> DataCheck:
    """Read the files that `follow_fit` will need, so that its transaction does not wait for them."""
    check = DataCheck(backend.files)
    with backend.database.read(project) as session:
        name = session.scalar(select(FitRecord.alias).where(FitRecord.id == job_id))
        if name and (alias := _find(session, name)) and alias.fit_id < job_id:
            check.objection(session, alias.fit_id, job_id)
    return check


def follow_fit(session: Session, job_id: str, check: DataCheck | None) -> None:
    """Within the transaction that ends a job: if it is a fit that names an alias, move that or say why not.

    Only a job that has succeeded needs a `check`.
    """
    fit = session.scalar(select(FitRecord).where(FitRecord.id == job_id, FitRecord.alias.is_not(None)))
    if fit is None or fit.alias is None:
        return
    alias, job = _find(session, fit.alias), session.get_one(JobRecord, job_id, populate_existing=True)
    obstacle, reason = _flaw(job), "The fit succeeded and is healthy."
    if obstacle is None and alias is not None and alias.fit_id > job_id:
        obstacle = f"The alias already stands for a later fit, {alias.fit_id}."
    if obstacle is None and alias and check and (broken := check.objection(session, alias.fit_id, job_id)):
        if FitRequest.model_validate_json(job.request).force:
            reason = f"It was forced. {broken}"
        else:
            obstacle = f"{broken} {_FORCE}"
    if obstacle is None:
        _move(session, alias, fit.alias, job_id, reason)
    fit.alias_outcome = AliasOutcome(name=fit.alias, moved=obstacle is None, reason=obstacle or reason).model_dump()


def _goes_on(alias: AliasRecord, fit_id: str) -> bool:
    return fit_id > alias.fit_id and all(move["fit"] != fit_id for move in alias.history)


def _flaw(job: JobRecord) -> str | None:
    if job.status != Status.SUCCEEDED:
        return f"The fit's status is {job.status}."
    diagnostics = FitResult.model_validate_json(job.result or "").diagnostics
    problems = (problem.message for problem in diagnostics.problems)
    return None if diagnostics.healthy else " ".join(["The fit is not healthy.", *problems])


def _move(session: Session, alias: AliasRecord | None, name: str, fit_id: str, reason: str) -> AliasRecord:
    move = {"fit": fit_id, "at": moment(session.scalars(select(Now())).one()).isoformat(), "reason": reason}
    alias = alias or AliasRecord(name=name, history=[])
    alias.fit_id, alias.history = fit_id, [move, *alias.history][:_HISTORY]
    session.add(alias)
    return alias


def _find(session: Session, name: str) -> AliasRecord | None:
    try:
        _NAME.validate_python(name)
    except ValidationError:
        return None
    return session.scalar(select(AliasRecord).where(AliasRecord.name == name))


def _get(session: Session, name: str) -> AliasRecord:
    if alias := _find(session, name):
        return alias
    raise missing("alias", name)


def _show(alias: AliasRecord, *notices: Notice) -> Alias:
    return Alias.model_validate({"name": alias.name, "fit": alias.fit_id, "history": alias.history, "notices": notices})
