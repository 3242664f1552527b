"""Euclidean classification: exact Ward, k-means consolidation, and HCPC."""
