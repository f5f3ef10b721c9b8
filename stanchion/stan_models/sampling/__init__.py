"""Running the chains, and judging what they drew."""
