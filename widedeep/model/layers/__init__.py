"""The small layers that every kind of model is composed from."""
