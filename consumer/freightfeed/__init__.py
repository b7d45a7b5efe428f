"""Carriers' invoice files in, canonical Avro records on Kafka out.

An event on Kafka announces a stored file. `sources` fetches it, `inputs` unpacks it to XML, and
`extract` streams that into records, as the carrier's `mapping` says. `shape` compares the file with
the carrier's earlier ones, and `delivery` decides whether to publish, hold or quarantine it.
`kafka` commits the records and the new state in one transaction. `service` runs all that, and `cli`
has the commands.

Only `freightfeed.subscriber` is meant to be imported by other programs.
"""
