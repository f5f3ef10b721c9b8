"""How a fit's rows are spread over the values of each column, and which shifts in that suggest broken data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from scipy.special import bdtr

from stanchion.arrays import Indices
from stanchion.formula.syntax import Name
from stanchion.model.frame import Frame
from stanchion.model.recipe import Source
from stanchion.model.spec import Model
from stanchion.tables.table import Table
from stanchion.wording import quote

KEPT_SHARE = 1 / 3  # the part of its earlier share of the rows that a level must keep
PILED_UP = 0.4  # the rise in the share of rows at the commonest value
CHANCE = 1e-3  # how seldom two samples of one population may differ so much
_MOST_NAMED = 3  # levels of one column


@dataclass(frozen=True)
class Tally:
    source: Source
    rows: int  # those with a value
    counts: Mapping[str, int]  # of every level, or of the three commonest numbers

    @property
    def is_factor(self) -> bool:
        """Whether its levels are expected to last. Groups come and go, and so do the values of a measurement."""
        return self.source.roles != ("group",) and (self.source.levels is not None or len(self.counts) == 2)


def tally(model: Model, table: Table, rows: Indices) -> dict[str, Tally]:
    """Count the values of each of the model's columns in these rows of its table."""
    frame = Frame(table, rows, model.sources, dict(model.constants))
    return {
        source.name: Tally(source, frame.rows - frame.column(source.name).missing, counts)
        for source in model.sources
        if (counts := _counts(frame, source))
    }


def shifts(before: Mapping[str, Tally], after: Mapping[str, Tally]) -> Iterator[str]:
    for name, new in after.items():
        if (old := before.get(name)) is not None:
            of_levels = [*_respelt(old, new), *_dwindled(old, new)] if old.is_factor and new.is_factor else []
            yield from of_levels[:_MOST_NAMED] or _piled_up(old, new)


def _counts(frame: Frame, source: Source) -> dict[str, int]:
    column = frame.column(source.name)
    if source.levels is not None and not column.missing:
        labels = frame.labels(Name(source.name)).observed()
        return dict(zip(labels.levels, labels.counts.tolist(), strict=True))
    series = column.series.drop_nulls()
    commonest = series.alias("value").value_counts().sort("count", "value", descending=True).head(3)
    names, codes = Table.of({"value": commonest["value"]})["value"].categories
    return {names[code]: count for code, count in zip(codes.tolist(), commonest["count"], strict=True)}


def _respelt(old: Tally, new: Tally) -> Iterator[str]:
    known = {_letters(level): level for level in old.counts}
    for level in new.counts:
        if level not in old.counts and (earlier := known.get(_letters(level))) in new.counts:
            yield f"{quote(new.source.name)} now has {quote(level)} beside {quote(earlier)}."


def _letters(level: str) -> str:
    return "".join(level.casefold().split())


def _dwindled(old: Tally, new: Tally) -> Iterator[str]:
    """A level that keeps its rows while new levels are added is sound, though its share falls."""
    for level, before in old.counts.items():
        after = new.counts.get(level, 0)
        has_fallen = 0 < after < before and after / new.rows < KEPT_SHARE * before / old.rows
        if has_fallen and _chance(old, before, new, after) < CHANCE / len(old.counts):
            yield (
                f"{quote(new.source.name)} is {quote(level)} in {after:,} of {new.rows:,} rows, and was in "
                f"{before:,} of {old.rows:,}."
            )


def _piled_up(old: Tally, new: Tally) -> Iterator[str]:
    # An addition term, such as the trials, may be the same in every row of one data set and not of the next.
    if "addition" in new.source.roles:
        return
    value = max(new.counts, key=new.counts.__getitem__)
    before, after = old.rows - max(old.counts.values()), new.rows - new.counts[value]  # the rows with other values
    was, now = before / old.rows, after / new.rows
    if (was - now > PILED_UP or now < KEPT_SHARE * was) and _chance(old, before, new, after) < CHANCE:
        yield (
            f"{quote(new.source.name)} is {quote(value)} in {new.counts[value]:,} of {new.rows:,} rows, where its "
            f"commonest value was in {old.rows - before:,} of {old.rows:,}."
        )


def _chance(old: Tally, before: int, new: Tally, after: int) -> float:
    """The probability that so few of some rows would fall in the new data, if they were dealt out at random."""
    return float(bdtr(after, before + after, new.rows / (old.rows + new.rows)))
