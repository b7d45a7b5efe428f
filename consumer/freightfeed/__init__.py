"""Carriers' XML invoices in, canonical Avro records on Kafka out."""
