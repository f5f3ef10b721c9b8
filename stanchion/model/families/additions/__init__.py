"""The addition terms that families share. A term of one family alone is defined in that family's file."""
