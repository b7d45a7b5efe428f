"""The invoice record: its declaration, and all that follows from it.

`invoice` declares each field once. The Avro schema, its Avro and JSON writers, a mapping's
keys, a file's statistics and the reference table are derived from that. `money`, `balance` and
`defaults` finish a record after its values are read. `paging` cuts an invoice that is too large for
one message into pages, and `joining` puts pages together again.
"""
