.PHONY: docs
docs: install
	$(BIN)/widedeep schema --markdown > docs/spec.md
