"""Dated documents: collecting, chunking, the Milvus store and search."""
