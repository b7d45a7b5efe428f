"""What becomes of an arrival or an operator's command. Nothing here knows Kafka.

An event is read into arrivals (`events`), which travel with commands as work items (`work`). Each
item then goes through two steps. `prepare` fetches and reads its file. `decide` takes that file and
the state (`entries`, held in a `ledger`), and returns an `effect`: the records, events and writes
of one transaction.

`decide` hands an arrival to `intake` and a command to `commands`. Both look up their step in
`transitions`, and build its effect in `outcome_effects`. `duplicates` knows bytes that came before,
and `resends` which quarantines a file closes.

`status` and the console explain the state with `wording`, `advice`, `causes` and `backlog`.
`backup` is the file of `state export`, and `dry_run` decides a replay without sending anything.
"""
