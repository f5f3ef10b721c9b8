"""How much may be asked of a fit in one request. docs/predictions.md states these limits."""

from stanchion.errors import require_within

AT_ONCE_VALUES = 500_000_000  # rows times draws that are predicted while the client waits, and not by a job
PREDICTED_VALUES = 50_000_000_000
RETURNED_DRAWS = 20_000_000
RETURNED_ROWS = 3_000_000
GRID_ROWS = 100_000
CONTRASTS = 50_000
CONTRASTED_VALUES = 25_000_000  # means times draws, which contrasts hold at once
CHECKED_VALUES = 50_000_000  # statistics times parts times replicates
OVERLAP_GRID_ROWS = 2_000


def require_returnable(quantities: int, probabilities: int, draws: int) -> None:
    rows = quantities * probabilities
    require_within(rows, RETURNED_ROWS, "rows in its reply", "Ask for fewer rows, or fewer values of `prob`.")
    require_within(rows * draws, RETURNED_DRAWS, "draws in its reply", "Ask for fewer `draws`, or fewer rows.")
