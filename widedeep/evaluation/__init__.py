"""Metrics of the exported model, overall and per slice, and the gate that reads them."""
