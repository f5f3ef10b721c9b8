"""The database's tables and the stored files."""
