"""From a stored file to the XML in it.

A file is recognised by its first bytes, never by its name. A container, such as a zip, a PDF or a
raw X12 interchange, is opened, and what it holds is recognised in turn. `containers` has the table
and the walk, and each container has a module with a `recognises` and an `open_members`. One budget
covers all levels.
"""
