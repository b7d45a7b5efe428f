"""Deciding about a file.

`prepare` fetches and reads the file. `intake` chooses its outcome, and `outcomes` builds the
`effect` of that outcome. Three modules answer the question "have we had this?": `duplicates` for
the file's bytes, `publication` for each invoice in it, and `resends` for a broken file that it
replaces. `baselines` says which baseline judges the file's shape.
"""
