"""What operators' programs ask of Kafka. None of it joins a consumer group.

`operator` reads the state and sends commands. `history` looks up past deliveries, and `backlog`
counts the work that waits. `exporting` and `importing` move the state to other topics.
"""
