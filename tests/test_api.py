import pickle
import subprocess
import sys

import pytest

import gtfsrules
from tests.support import ROOT, rule

# Small tables are sent to workers here, as large ones are anywhere.
PREAMBLE = """
import multiprocessing, threading
import gtfsrules.engine.table
gtfsrules.engine.table.SMALL_BYTES, gtfsrules.engine.table.WORKERS_FROM_BYTES = 0, 1000
def work():
    print(gtfsrules.apply("in.zip", "rules.yaml", "out.zip", jobs=2).totals.deleted, flush=True)
"""


@pytest.mark.parametrize(
    "script",
    [
        "work()",
        "multiprocessing.set_start_method('spawn')\nwork()",
        "thread = threading.Thread(target=work)\nthread.start()\nthread.join()",
        "if __name__ == '__main__':\n    process = multiprocessing.Process(target=work, "
        "daemon=True)\n    process.start()\n    process.join()",
    ],
    ids=["no main guard", "no main guard under spawn", "a thread, as in a notebook", "a daemonic worker"],
)
def test_it_works_wherever_it_is_called_from(bench, script):
    bench.save(rule("stops", "{stop_id: stop3}", "delete"))
    done = subprocess.run(
        [sys.executable, bench.file("script.py", PREAMBLE + script)],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.stdout, done.stderr) == ("10\n", "")


def test_it_never_prints_and_its_objects_can_be_sent_to_another_process(bench, capfd):
    rules = gtfsrules.load_rules(ROOT / "tests/language/every_key.yaml")
    bench.save("file: stops\nmode: x")
    result = gtfsrules.apply("in.zip", rules)
    assert gtfsrules.apply("in.zip", pickle.loads(pickle.dumps(rules))) == pickle.loads(pickle.dumps(result))
    with pytest.raises(gtfsrules.RuleError) as caught:
        gtfsrules.load_rules("rules.yaml")
    assert pickle.loads(pickle.dumps(caught.value)).mistakes[0][0] == "rules.yaml:2"
    assert capfd.readouterr() == ("", "")
