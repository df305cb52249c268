"""Removal of batch effects, with the linear model of limma's `removeBatchEffect`."""
