"""Keras models, their training, and their stored form. The classes in `kinds` also work in plain Keras code."""
