"""The running service: its start-up and stop, and the pool of processes that read files.

`service` starts the two Kafka loops and the probes, and `reloading` keeps the mappings current.

The parent process talks to Kafka and to storage. It queues each fetched file in the `pool`, where a
`driver` thread sends it through a `child_process` to a `child`, as `messages` describes. The child
gives back encoded records and a profile. Children hold no state, so any may die at any time.
"""
