"""The gate: whether a file may be published, by what the carrier's earlier files were like.

A `baseline` is a set of tallies, each learned from the first files that showed it. Each module of
`detectors` compares one side of a file's profile with its own tallies, and adds what it finds to a
running sum of evidence. `judge` runs them all; `accept` carries out an operator's decision.
"""
