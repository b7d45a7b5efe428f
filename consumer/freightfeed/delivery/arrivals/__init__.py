"""Arrival events: reading them, masking their credentials, and ignoring files by name."""
