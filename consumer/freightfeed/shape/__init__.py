"""Decides whether a file may be published, by comparing it with the carrier's earlier files.

The `detectors` compare a file's profile with the carrier's `baseline`, and give findings, each with
a score and a reason. Most findings say that a trait, such as "the weight is zero", has become more
common or rarer. `traits` lists and tests the traits. `evidence` adds up the scores of successive
files, and only `judge` decides what holds the file, what warns, and what is learned.

`accept` carries out an operator's decision, and `diff` compares two files with no history.
"""
