"""Writes the pipeline for an orchestrator. Each of its tasks is a call of `widedeep step`."""
