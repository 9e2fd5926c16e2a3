import subprocess
import sys

PROGRAM = """
import sys
from widedeep.runtime import tune_own_process
tune_own_process()
import widedeep.pipeline.graph, widedeep.pipeline.launching
assert not {"nltk", "keras_tuner", "IPython"} & set(sys.modules)
import tensorflow_model_analysis as tfma
from tfx.components import Evaluator
print(tfma.EvalConfig.__name__, Evaluator.__name__)
"""


def test_deferred_packages_stay_unloaded_until_used_and_then_work():
    ran = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert ran.stdout.split() == ["EvalConfig", "Evaluator"], ran.stderr
