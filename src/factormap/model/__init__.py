"""From a diagram to its axes, and the immutable model with its rows and tables."""
