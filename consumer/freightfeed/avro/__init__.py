"""How records become Kafka messages, and how they are read back.

A message is a short prefix that names its schema, and then an Avro body. `schemas` has each topic's
current schema and the released ones. `framing` makes the prefix: the schema's fingerprint or, with
a Schema Registry, the id that `schema_registry` gets for it. `decoder` finds the writer's schema
from the prefix, and reads the body into the current schema.
"""
