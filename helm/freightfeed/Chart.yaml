apiVersion: v2
name: freightfeed
description: Reads carriers' invoice files, and publishes each invoice once as an Avro record on Kafka.
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.27.0-0"
keywords: [kafka, freight, invoices, xml, avro]
