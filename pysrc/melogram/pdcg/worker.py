"""The process that owns a Prolog engine. It is run as a script, and imports nothing of melogram.

Each line on standard input is a request term for `service:serve/2`, and each line on standard
output is the reply, as a JSON string. The first reply says whether the engine started. While
it works, the engine may put a question, as a JSON list of one string, and read a line in answer.
"""

import json
import os
import sys
from typing import Any

MEMORY_BYTES = 2 << 30


def main(service: str) -> None:
    """Serve requests until standard input closes. `service` is a quoted Prolog file name."""
    # Whatever a grammar reads or prints must stay out of the conversation.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def reply(text: object) -> None:
        print(json.dumps(text), file=replies, flush=True)

    def ask_python(question: Any, answer: Any) -> bool:
        reply([question.value])
        answer.unify(requests.readline().strip())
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
    for request in requests:
        try:
            (answer,) = Prolog.query(f"service:serve({request}, Reply)", maxresult=1)
        except Exception:
            # Only an abort gets past serve/2. The parent reports that the engine halted.
            os._exit(1)
        reply(answer["Reply"])


if __name__ == "__main__":
    main(sys.argv[1])
