"""From draws to summaries, predictions, checks and comparisons."""
