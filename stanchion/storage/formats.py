"""Every stored format has a version, so that a release never misreads what a later one wrote."""

from stanchion.errors import Conflict


def check_format(what: str, found: int, known: int) -> None:
    if found > known:
        raise Conflict(
            f"{what} is in format {found}, and this release of Stanchion reads up to {known}. Upgrade it.",
            code="newer_format",
        )
