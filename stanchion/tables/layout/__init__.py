"""Find the table in a grid of cells as people lay them out: its names, and the rows that are its cases."""
