"""Turning a stored file into the XML documents that it contains.

A *container* is a format that wraps other files, such as zip, gzip or PDF. The files inside are its
*members*. A container is recognised by its first bytes, never by its name. `containers` lists the
supported formats and opens them recursively. Each format has a module with the functions
`recognises` and `open_members`. One `member.Budget` limits the size of all nesting levels together.

Raw X12 and EDIFACT are containers too, whose one member is their translation to XML. `x12` and
`edifact` each know one syntax. They share the reading of segments, in `edi_segments`, and the
writing of XML with its checks of counts and control numbers, in `edi_xml`.

A CSV or tab-separated file is translated to XML too, by `table`. It is recognised by the columns
that the mapping reads (`table_columns`). `table_start` finds its separator and its header, and
`table_rows` reads and checks its rows.

Each XML member goes to `extract`. For any other member, `lookalikes` decides whether to skip the
member, to refuse the whole file, or to treat the member as data that may be invoices. `unread`
lists such data, grouped by its layout (see `layouts`), so that the shape gate can hold the file.
"""
