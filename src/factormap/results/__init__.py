"""The immutable solution of an analysis, and the clouds and tables derived from it."""
