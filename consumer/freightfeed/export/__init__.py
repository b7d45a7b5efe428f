"""Turning many invoices into one output: what `freightfeed parse` and `freightfeed export` do.

Both commands write through a `Form`, which is an output format. `forms` has JSON lines, Avro and
CSV, and `parquet` has Parquet. `tables` flattens invoices into rows, and `payables` lists what is
owed.

For `parse`, `parts` reads each file, in child processes where there are several, into a part that
is already in the output format. `run` joins the parts of the files that were not refused, in order,
and `flag_summary` counts the flags for the closing message.

For `export`, `topic` reads the invoices topic, and `versions` keeps the latest version of each
record on the disk.
"""
