"""The gate: whether a file may be published, by what the carrier's earlier files were like.

A file's profile and its carrier's `baseline` come in, and a verdict and the next baseline go out.
A baseline is a set of tallies (`rates`, `sizes` and counts of values), each learned from the first
files that showed it.

`judge` runs the `detectors`. Each compares one side of the profile with its own tallies, and adds
to a running sum of evidence in the `comparison`. A sum that passes its limit is reported as one of
the `changes`, and the mapping says whether that holds the file or only warns. If the file is
published and nothing is in doubt, the detectors add it to their tallies through a `builder`.

`accept` carries out an operator's decision on a held file, and `diff` compares two files with no
history. `migration` and `wrappers` bring older baselines up to date.
"""
