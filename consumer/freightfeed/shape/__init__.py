"""Judging a file's profile against its carrier's baseline."""
