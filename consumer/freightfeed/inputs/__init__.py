"""From a stored file to the XML documents in it.

A container is recognised by its first bytes, never by its name. `containers` has the table of them
and opens them recursively. Each has a module with a `recognises` and an `open_members`. One size
budget, in `member`, covers all levels.

Raw X12 and EDIFACT are containers too, whose one member is their translation to XML. `x12` and
`edifact` each know one syntax. They share the reading of segments, in `edi_segments`, and the
writing of XML with its checks of counts and control numbers, in `edi_xml`.

A CSV or tab-separated file is translated to XML too, by `table`. It is recognised by the columns
that the mapping reads (`table_columns`). `table_start` finds its separator and its header, and
`table_rows` reads and checks its rows.

Each XML member goes to `extract`. Of any other member, `lookalikes` says whether it is skipped,
refuses the file, or is data that may be invoices. Such data is listed in `unread` by its `layouts`,
for the gate to hold the file.
"""
