"""Reading announced files from storage."""
