"""Distributed mode: the same agents over Apache Kafka."""
