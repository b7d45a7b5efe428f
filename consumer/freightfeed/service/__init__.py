"""The running service.

`service` starts and stops the two Kafka loops and the probes. `reloading` keeps the mappings
current. This process talks to Kafka and to storage, and `reading` hands each fetched file to a
child process, which gives back encoded records and a profile.
"""
