"""One streaming pass from a file's bytes to canonical records and a profile.

`reader` is the way in, and `records` takes each record through these packages:

- `streaming` parses the XML piece by piece, finds the records, and keeps the headers before them.
- `plan` is a mapping compiled to Python functions, which read a record as an invoice.
- `values` turns texts into numbers, dates, measures and currencies.
- `slices` reads an invoice that is too long for memory.
- `profile` counts the file's paths and values, for the gate.

`batch` hands the invoices on. None may be published until the whole file has been read, so they
wait in a `spool`, with the `labels` that are needed to publish them.
"""
