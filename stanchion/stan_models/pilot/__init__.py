"""The pilot: a rough fit in NumPy, from which the coordinates of a tuned program are made."""
