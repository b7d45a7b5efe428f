"""What the service remembers. Every later release must be able to open these stored values.

`work` declares the messages of the work topic, and `entries` and `receipts` those of the state
topic. A lane keeps its copy of the state in a `ledger`. `backup` and `restoring` serve
`state export` and `state import`, and `migration` brings an earlier release's state up to date.
"""
