"""What TensorFlow Serving reads: the exported model, its versions and the server's config files."""
