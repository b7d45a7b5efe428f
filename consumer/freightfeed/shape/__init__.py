"""The gate: whether a file may be published, by what the carrier's earlier files were like.

The `detectors` compare a file's profile with the carrier's `baseline`, and give findings, each with
a score and a reason. Most findings say that a trait has become more common or rarer. `traits` has
the table of these and their one test. `evidence` adds up the scores of successive files, and only
`judge` decides what holds the file, what warns, and what is learned.

`accept` carries out an operator's decision, and `diff` compares two files with no history.
"""
