"""Training on parameter servers and workers, where `TF_CONFIG` describes them."""
