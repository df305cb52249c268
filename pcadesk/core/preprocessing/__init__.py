"""Transforms, imputation and scaling."""
