"""One streaming pass from a file's bytes to canonical records and a profile.

`reader` is the way in. `stream` feeds each document to the parser, and `envelope` finds the records
in the growing tree and prunes what is finished. For each record, `records` has `trie` walk it once,
which counts its paths and collects the texts at the mapping's simple ones. `invoice` then runs the
functions that `groups` and `sources` wrote from the mapping, and settles signs, currencies and the
balance. `batch` hands the invoices on, and `statistics` adds their values to the `profile`.

Nothing that is handed on counts until the whole file has been read, so it waits in a `spool`.
"""
