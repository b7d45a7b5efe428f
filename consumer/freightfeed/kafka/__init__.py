"""The router and the worker, which carry decisions out in Kafka transactions."""
