"""What becomes of an arrival or an operator's command. Nothing here depends on Kafka.

Arrivals and commands travel as work items, and each item goes through two steps. First its file is
fetched and read (`files.prepare`). Then `decide` takes that file and the state, and returns an
effect: the records, events and state changes of one transaction. `transitions` is the table that
says which step an item takes.

- `arrivals` reads arrival events.
- `files` decides about a file.
- `commands` carries out an operator's command.
- `state` is what the service remembers, with its receipts, backup and migration.
- `explaining` puts that state into words for `status` and the console.
- `local` extracts a file outside the service, and `identity` makes delivery ids.
- `record_versions` says which record counts, when several were published under one id.
"""
