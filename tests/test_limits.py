import subprocess
import sys

import past_the_limits


def test_each_stated_limit_is_refused_within_a_cap_on_memory_and_time(tmp_path):
    call = [sys.executable, past_the_limits.__file__]
    printed = subprocess.check_output(call, cwd=tmp_path, text=True)
    assert printed.count("refused in") == len(past_the_limits.CASES)
