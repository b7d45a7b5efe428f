"""Deciding about a file.

`prepare` fetches and reads the file. `intake` chooses its outcome, and `outcomes` builds the
`effect` of that outcome. Three modules recognise what was received before: `duplicates` the same
bytes, `publication` the same invoice, and `resends` a file that replaces a broken one. `baselines`
says which baseline judges the file's shape.
"""
