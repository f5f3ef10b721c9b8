"""A model as a Stan program: the plain one that users read, and those that the pilot tunes."""
