# Airflow gets environments of its own, as on a real site: Airflow 3 does not install beside TFX.
AIRFLOW_2 := 2.11.2
AIRFLOW_3 := 3.4.1

.PHONY: test-airflow2 test-airflow3 test-orchestrators
.PRECIOUS: .venv-airflow%/.installed

test-airflow2 test-airflow3: test-airflow%: install .venv-airflow%/.installed
	$(BIN)/pytest -m slow tests/pipeline/exports/test_airflow.py -k airflow$*

test-orchestrators: install .venv-airflow2/.installed .venv-airflow3/.installed
	$(BIN)/pytest -m slow tests/pipeline/exports tests/pipeline/test_scaling_out.py

.venv-airflow%/.installed: make/orchestration.mk | install
	$(UV) venv --quiet --allow-existing --python ">=3.10,<3.13" $(@D)
	$(UV) pip install --quiet --python $(@D)/bin/python --compile-bytecode "apache-airflow==$(AIRFLOW_$*)"
	@touch $@
