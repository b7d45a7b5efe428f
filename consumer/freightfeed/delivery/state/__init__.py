"""The service's stored state. Every later release must be able to read these values.

`work` declares the messages of the work topic, and `entries` and `receipts` those of the state
topic. A lane keeps its copy of the state in a `ledger`. `backup` serves `state export` and
`state import`. `migration`, `old_baselines` and `old_sequences` bring the state of an earlier
release up to date.
"""
