"""Drafts a spec from a sample of the data, for `widedeep init`."""
