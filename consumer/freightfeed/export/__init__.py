"""Turning many files into one output, outside the service: what `freightfeed parse` does.

`parts` reads each file, in child processes where there are several, into a part that is already in
the output format. It then joins the parts of the files that were not refused, in order. `forms`
has JSON lines, Avro and CSV, and `parquet` has Parquet. `tables` flattens invoices into the rows of
the last two, and `flag_summary` counts the flags for the closing message.
"""
