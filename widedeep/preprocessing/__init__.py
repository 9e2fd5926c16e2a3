"""The one transform: analysis in Arrow, and a TensorFlow Transform graph that maps raw values to model inputs."""
