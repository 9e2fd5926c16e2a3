# Parses the config files with the protos of github.com/tensorflow/serving, checked out at the image's tag. Needs protoc.
.PHONY: test-serving-config
test-serving-config: install
	@test -d "$(TF_SERVING_SOURCE)" || { echo "Give TF_SERVING_SOURCE=a checkout of tensorflow/serving" >&2; exit 2; }
	TF_SERVING_SOURCE="$(TF_SERVING_SOURCE)" $(BIN)/pytest -m "" tests/serving_config/test_server_files.py
