"""The process that owns a Prolog engine. It is run as a script, and imports nothing of melogram.

Each line on standard input is a request term for `service:serve/2`, and each line on standard
output is the reply, as a JSON string. The first reply says whether the engine started. While
it works, the engine may put a question, as a JSON list of one string, and read a line in answer.
Standard input closes when the parent ends, however that happens, and this process then ends too.
"""

import json
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterable
from typing import Any

MEMORY_BYTES = 2 << 30


def _listen(lines: Iterable[str], requests: queue.SimpleQueue[str]) -> None:
    """Pass lines on, from a thread of its own, so that their end is seen while Prolog is busy."""
    for line in lines:
        requests.put(line)
    if sys.platform != "win32":
        # This process leads a group, which holds whatever a trusted grammar has started.
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def main(service: str) -> None:
    """Serve requests until standard input closes. `service` is a quoted Prolog file name."""
    # Whatever a grammar reads or prints must stay out of the conversation.
    lines, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests = queue.SimpleQueue[str]()
    threading.Thread(target=_listen, args=(lines, requests), daemon=True).start()

    def reply(text: object) -> None:
        try:
            print(json.dumps(text), file=replies, flush=True)
        except BrokenPipeError:
            os._exit(0)

    def ask_python(question: Any, answer: Any) -> bool:
        reply([question.value])
        answer.unify(requests.get().strip())
        return True

    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if hard == resource.RLIM_INFINITY or hard > MEMORY_BYTES:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, hard))
    try:
        from pyswip import Prolog, registerForeign

        registerForeign(ask_python, arity=2)
        list(Prolog.query(f"set_prolog_flag(stack_limit, 512 000 000), use_module({service})"))
    except Exception as error:
        reply(f"missing\t{error}")
        return
    reply("ready")
    while request := requests.get():
        try:
            (answer,) = Prolog.query(f"service:serve({request}, Reply)", maxresult=1)
        except Exception:
            # Only an abort gets past serve/2. The parent reports that the engine halted.
            os._exit(1)
        reply(answer["Reply"])


if __name__ == "__main__":
    main(sys.argv[1])
