"""How a fit differs from an earlier one, and which of those differences suggest that its data are broken."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product

from stanchion.model.recipe import Factor, Part, Source
from stanchion.model.spec import Model
from stanchion.schemas.common import Notice
from stanchion.schemas.fits import Observations
from stanchion.services.tallies import Tally, shifts
from stanchion.wording import count, listing, quote

LOST_ROWS = 1 / 3
MORE_GAPS = 0.2  # the rise in the share of rows that are dropped
LOST_GROUPS = 1 / 2
# The factor by which a column's range and its mean must both grow or shrink to suggest other units, and that for its
# range alone, which one extreme value can stretch a long way.
OTHER_UNITS, OTHER_RANGE = 8, 100


@dataclass(frozen=True)
class Version:
    """What is known of a fit without its draws. It has `tallies` only if its data were read."""

    model: Model
    observations: Observations
    tallies: Mapping[str, Tally] = field(default_factory=dict)


def changes(earlier: Version, later: Version) -> list[Notice]:
    return [Notice(code=code, message=message) for code, message in _changes(earlier, later)]


def breaks(earlier: Version, later: Version) -> list[str]:
    """The changes that those who read the earlier fit would not expect. Another formula is not one of them."""
    before, after = earlier.model, later.model
    found = [*_lost_rows(earlier, later), *_broken_columns(before, after), *_broken_factors(before, after)]
    found += [*shifts(earlier.tallies, later.tallies), *_lost_groups(earlier, after)]
    if not found and (before.formulas, before.family_names) == (after.formulas, after.family_names):
        return [f"It lacks {listing(lost)}."] if (lost := _lacking(before.priors, after.priors)) else []
    return found


def _changes(earlier: Version, later: Version) -> Iterator[tuple[str, str]]:
    if later.observations.used != earlier.observations.used:
        yield "rows_changed", _rows(earlier, later)
    model, before, after = later.model, earlier.model.levels, later.model.levels
    groupings = {grouping.name for grouping in model.groupings}
    for name, levels in after.items():
        yield from _difference("levels", f"Levels of {quote(name)}", before.get(name, ()), levels)
        if name not in groupings and name in before and before[name][:1] != levels[:1]:
            yield "reference_changed", _reference(name, before[name][0], levels[0])
    yield from _difference("parameters", "Parameters", earlier.model.parameter_names, model.parameter_names)
    if moved := [name for name, prior in model.priors.items() if earlier.model.priors.get(name, prior) != prior]:
        yield "priors_changed", f"The priors of {listing(moved)} follow the data, and have changed with them."


def _difference(code: str, what: str, before: Collection[str], after: Collection[str]) -> Iterator[tuple[str, str]]:
    for verb, names in (("added", _lacking(after, before)), ("removed", _lacking(before, after))):
        if names:
            yield f"{code}_{verb}", f"{what} {verb}: {listing(names)}."


def _lacking(names: Collection[str], others: Collection[str]) -> list[str]:
    known = set(others)
    return [name for name in names if name not in known]


def _rows(earlier: Version, later: Version) -> str:
    return f"It uses {count(later.observations.used, 'row')}, where the earlier fit used {earlier.observations.used:,}."


def _reference(name: str, before: str, after: str) -> str:
    return f"The first level of {quote(name)} is now {quote(after)}, and was {quote(before)}."


def _lost_rows(earlier: Version, later: Version) -> Iterator[str]:
    if later.observations.used < (1 - LOST_ROWS) * earlier.observations.used:
        yield _rows(earlier, later)
    before, after = (rows.dropped / (rows.dropped + rows.used) for rows in (earlier.observations, later.observations))
    if after - before > MORE_GAPS:
        yield f"It drops {after:.0%} of its rows for gaps, where the earlier fit dropped {before:.0%}."


def _broken_columns(before: Model, after: Model) -> Iterator[str]:
    known = {source.name: source for source in before.sources}
    for new in after.sources:
        if (old := known.get(new.name)) is None:
            continue
        is_response = "response" in old.roles and "response" in new.roles
        if is_response and len(new.levels or ()) == 1 < len(old.levels or ()):
            yield f"{quote(new.name)} is now the same in every row."
        elif old.mean is not None and new.mean is None and new.type != old.type:
            yield f"{quote(new.name)} was read as numbers, and now holds {new.type} values."
        elif _has_moved(old, new, is_response=is_response):
            yield f"{quote(new.name)} now runs {_span(new)}, and ran {_span(old)}."


def _has_moved(old: Source, new: Source, *, is_response: bool) -> bool:
    """A predictor, such as a date, may well leave its earlier range. The bulk of a response should not."""
    if old.mean is None or old.minimum is None or old.maximum is None:
        return False
    if new.mean is None or new.minimum is None or new.maximum is None:
        return False
    if is_response and not (old.minimum <= new.mean <= old.maximum and new.minimum <= old.mean <= new.maximum):
        return True
    (narrow, its_mean), (wide, other_mean) = sorted(
        [(old.maximum - old.minimum, abs(old.mean)), (new.maximum - new.minimum, abs(new.mean))]
    )
    # An addition term, such as the trials, may be the same in every row of one data set and not of the next.
    if not narrow and "addition" in new.roles:
        return max(its_mean, other_mean) > OTHER_UNITS * min(its_mean, other_mean) > 0
    return wide > OTHER_RANGE * narrow or (wide > OTHER_UNITS * narrow and other_mean > OTHER_UNITS * its_mean)


def _span(source: Source) -> str:
    return f"from {source.minimum:.4g} to {source.maximum:.4g} with a mean of {source.mean:.4g}"


def _broken_factors(before: Model, after: Model) -> Iterator[str]:
    """A coefficient that keeps its name must keep its meaning."""
    old_parts, new_parts = _parts(before), _parts(after)
    shared = {part.variable for part in old_parts} & {part.variable for part in new_parts}
    known = {factor.variable: factor for factor in before.factors}
    for new in after.factors:
        if new.variable in shared and new.variable in known:
            has_reference = Part(new.variable, "level", 0) not in old_parts
            yield from _recoded(known[new.variable], new, has_reference=has_reference)
    for was, now in product(before.responses, after.responses):
        if was.categories and now.categories and was.outcome.expression == now.outcome.expression:
            old, new = (Factor(response.outcome.label, response.categories) for response in (was, now))
            if now.family.response_type.reference is not None:
                yield from _recoded(old, new, has_reference=True)
            elif old != new:
                yield _relevelled(old, new)


def _parts(model: Model) -> set[Part]:
    of_groups = (effect.parts for grouping in model.groupings for effect in grouping.effects)
    return set[Part]().union(*(b.parts for predictor in model.predictors for b in predictor.coefficients), *of_groups)


def _recoded(old: Factor, new: Factor, *, has_reference: bool) -> Iterator[str]:
    if lost := _lacking(old.levels, new.levels):
        gained = _lacking(new.levels, old.levels)
        instead = f", and now has {listing(gained)}" if gained else ""
        yield f"{quote(new.variable)} no longer has {listing(lost, last='or')}{instead}."
    elif has_reference and old.contrasts != "treatment" and old.levels != new.levels:
        yield _relevelled(old, new)
    elif has_reference and old.levels[0] != new.levels[0]:
        yield _reference(new.variable, old.levels[0], new.levels[0])


def _relevelled(old: Factor, new: Factor) -> str:
    return f"The levels of {quote(new.variable)} are now {listing(new.levels)}, and were {listing(old.levels)}."


def _lost_groups(earlier: Version, after: Model) -> Iterator[str]:
    """Levels that stand for one row each are expected to come and go."""
    levels = {grouping.name: grouping.levels for grouping in after.groupings}
    for old in earlier.model.groupings:
        lost = _lacking(old.levels, levels.get(old.name, old.levels))
        if len(lost) > LOST_GROUPS * len(old.levels) and len(old.levels) < earlier.observations.used:
            yield f"{quote(old.name)} has lost {len(lost):,} of its {len(old.levels):,} levels: {listing(lost)}."
