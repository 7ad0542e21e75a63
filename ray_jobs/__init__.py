"""The batch backend: knowledge base builds, training and evaluation."""
