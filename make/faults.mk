KILLS ?= 60
SEED ?= 0
# These kill a push, a Beam worker or a training worker, or damage what a run left. `make soak` tries the server.
OTHER_FAULT_TESTS := tests/serving_config/test_interrupted_push.py tests/components/test_beam_engine.py \
	tests/model/test_cluster.py tests/pipeline/test_interruptions.py tests/pipeline/test_reruns.py

.PHONY: faults benchmark-scale
faults: install
	KILLS=$(KILLS) SEED=$(SEED) $(BIN)/pytest -m "" -rs tests/faults $(OTHER_FAULT_TESTS)

benchmark-scale: install
	$(BIN)/python -m benchmarks.scale $(ARGS)
