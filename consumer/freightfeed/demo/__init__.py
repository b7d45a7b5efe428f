"""The demo: the real service on an embedded mock cluster."""
