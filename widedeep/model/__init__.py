"""Keras models, their training, and their export."""
