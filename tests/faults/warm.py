"""What each `widedeep run` imports. Runs are forked from a process that has done this and has run no TensorFlow op."""

from widedeep.runtime import heavy_imports, tune_own_process

tune_own_process()
with heavy_imports():
    import widedeep.pipeline.graph
    import widedeep.pipeline.launching
    import widedeep.pipeline.local  # noqa: F401
