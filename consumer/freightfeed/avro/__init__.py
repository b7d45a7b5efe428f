"""The published schemas and their framing on the wire."""
