"""The embedded server, which speaks TensorFlow Serving's protocol over REST and gRPC."""
