"""One streaming pass from a file's bytes to canonical records and a profile.

`reader` is the way in. `stream` feeds each document to the parser, and `envelope` finds the records
in the growing tree and prunes what is finished. `records` takes each through one `walk`, which
counts its paths in the `trie` and puts the texts of the mapping's simple paths into `slots`.
`invoice` then runs the functions that `groups` and `sources` wrote from the mapping, and settles
signs, currencies and the balance. `batch` hands the invoices on, and `statistics` adds their values
and their `traits` to the `profile`.

Nothing that is handed on counts until the whole file has been read, so it waits in a `spool`.
"""
