"""Moments, kernels, solvers and projection: arrays in, arrays out."""
