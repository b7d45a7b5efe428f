"""Everything that talks to Kafka. What to do with a file is decided in `delivery`.

`lanes` is the running service, and `tools` is what operators' programs use. Both build on the
modules here:

- `clients` makes the connections, and `admin` asks the cluster about topics and offsets.
- `topic_reader` reads, and `sending` writes, outside any consumer group or transaction.
- `topics` and `layout` create the topics and verify their settings.
- `migrating` reads published invoices, to rebuild receipts that an earlier release did not keep.
"""
