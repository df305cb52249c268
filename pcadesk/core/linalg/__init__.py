"""Moments, eigensolvers and control limits, on plain arrays."""
