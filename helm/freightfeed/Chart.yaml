apiVersion: v2
name: freightfeed
description: Carriers' XML invoices in, canonical Avro records on Kafka out, exactly once.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
keywords: [kafka, freight, invoices, xml, avro]
