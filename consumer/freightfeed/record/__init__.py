"""The invoice record: its declaration, and all that follows from it.

`invoice` declares each field once. The Avro schema, the encoder, a mapping's keys, a file's
statistics and the reference table are derived from that. `money`, `balance` and `defaults` finish
a record after its values are read.
"""
