"""How far to go along a Newton step."""

from collections.abc import Callable

# Both are shares of the rise that the slope predicts. A step that gains less than the first has overshot, as on a
# curved ridge. One that gains more than the second has fallen short, as it does in a tail.
SUFFICIENT, NEARLY_LINEAR = 0.35, 0.6


def backtrack[Trial](
    trial: Callable[[float], Trial], accept: Callable[[float, Trial], bool], length: float = 1, tries: int = 30
) -> tuple[float, Trial] | None:
    """Halve the length until its trial is accepted, and return both. Return None if no length is accepted."""
    for _ in range(tries):
        if accept(length, result := trial(length)):
            return length, result
        length /= 2
    return None


def step_length(gain: Callable[[float], float], slope: float, longest: float) -> float:
    """A length that meets Armijo's condition, or 0 if none does. A full step that falls short is doubled.

    `gain` is the rise of the objective at a length, and `slope` is its derivative at 0.
    """
    found = backtrack(gain, lambda length, gained: gained >= SUFFICIENT * length * slope - 1e-3, min(longest, 1))
    if found is None:
        return 0
    length, gained = found
    if length == 1 and gained > NEARLY_LINEAR * slope > 1e-6:
        while 2 * length <= longest and (further := gain(2 * length)) > gained:
            length, gained = 2 * length, further
    return length
