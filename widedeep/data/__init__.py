"""From users' files to typed Arrow tables. Imports no TensorFlow."""
