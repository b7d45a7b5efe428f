"""One streaming pass from a file's bytes to canonical records and a profile."""
