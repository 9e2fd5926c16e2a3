SOAK_SECONDS ?= 600

.PHONY: soak benchmark-serving
soak: install
	SOAK_SECONDS=$(SOAK_SECONDS) $(BIN)/pytest -m slow -s tests/server/test_soak.py

benchmark-serving: install
	$(BIN)/python -m benchmarks.serving $(ARGS)
