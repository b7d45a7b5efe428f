"""The running service: its start-up and stop, and the pool of processes that read files.

The parent process talks to Kafka and to storage. Its children get a file's bytes and a mapping, and
give back encoded records and a profile. They hold no state, so any of them may die at any time.
"""
