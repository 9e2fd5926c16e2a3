"""What the examples hold: one pass that serves the statistics, the check for drift and the transform."""
