"""From a stored file to the XML documents in it.

A file is recognised by its first bytes, never by its name. `containers` has the table of containers
and opens them recursively. Each has a module with a `recognises` and an `open_members`:
`gzip_file`, `zip_file`, `pdf`, `p7m`, and `x12`, which translates raw X12 to XML. One size budget,
in `member`, covers all levels.

A member that is not XML is skipped or refuses the file, depending on what `lookalikes` takes it
for. The others go to `extract`, one at a time.
"""
