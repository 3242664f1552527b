"""Aids to interpretation: functions that take a fitted model."""
