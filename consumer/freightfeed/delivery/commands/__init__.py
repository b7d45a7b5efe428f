"""Carrying out an operator's command.

`steps` has the effect of each command, and `results` wraps it in the answer that the operator gets.
`new_mappings` makes the replays that the service sends by itself. `dry_run` decides a replay
without sending anything, and `replay_impact` counts what that replay would change.
"""
