"""Counting what a file holds, so that `shape` can compare it with the carrier's earlier files.

`counts` declares the profile. One `walk` over each record finds its paths in the `trie`, which a
mapping's files share. The `profiler` counts those paths for one file, and `statistics` adds the
values that were read, with their `traits`.
"""
