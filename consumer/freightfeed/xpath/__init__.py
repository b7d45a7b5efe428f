"""The mappings' dialect of XPath 1.0.

`parser` reads a path once into the tree of `syntax`. `analysis` answers questions about a tree
without a file. `compiler` and `paths` write it as Python code over the `nodes` of one record, which
calls `axes`, `comparisons` and `functions` for all but the commonest steps.

libxml2's own XPath is not used, because it starts afresh for every charge: a path that goes up from
each of n charges would cost n squared. Here an upward step gives a `Shared` list, which caches
every result that is computed from it.
"""
