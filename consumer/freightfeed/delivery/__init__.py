"""What becomes of an arrival or an operator's command, decided without Kafka."""
