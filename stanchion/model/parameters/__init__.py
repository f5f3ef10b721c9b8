"""Everything that has a prior, in blocks. Each kind of constraint is one file."""
