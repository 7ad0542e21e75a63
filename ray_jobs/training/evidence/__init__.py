"""Trains what finds the evidence: the claims encoder, the judge, and the ranker over both."""
