"""The state in plain words, for `status` and the console: causes, next steps and the backlog."""
