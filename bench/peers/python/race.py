"""The interface between the race and its Python peers; src/peers/python.rs is the other side.

A peer passes `serve` one function per suite. It takes the case's parameters and the bytes of
each input, and yields a `Job` for each way to do the case, of which the fastest counts.
"""

import itertools
import json
import os
import sys
import time
from types import SimpleNamespace
from typing import Callable, NamedTuple

THREADS = int(os.environ["OMP_NUM_THREADS"])


class Job(NamedTuple):
    call: Callable
    """The timed work."""
    outputs: Callable
    """Returns the results as contiguous arrays in the suite's own form. Not timed."""


def pair(g, field):
    """A geometry's `field` for its height and its width."""
    return getattr(g.height, field), getattr(g.width, field)


def serve(**suites):
    """Answers requests, each a line of JSON and then any raw operands, until the race hangs up."""
    requests, replies = sys.stdin.buffer, open(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A library's chatter is not a reply.

    def reply(value):
        replies.write(json.dumps(value).encode() + b"\n")

    jobs = []
    for line in requests:
        request = json.loads(line, object_hook=lambda fields: SimpleNamespace(**fields))
        if request.do == "prepare":
            inputs = [bytearray(requests.read(size)) for size in request.sizes]
            jobs = list(suites[request.suite.replace("-", "_")](request.params, *inputs))
            reply(len(jobs))
        elif request.do == "time":
            call, start = jobs[request.variant].call, time.perf_counter()
            for _ in itertools.repeat(None, request.calls):
                call()
            reply(time.perf_counter() - start)
        elif request.do == "publish":
            outputs = jobs[request.variant].outputs()
            reply([output.nbytes for output in outputs])
            replies.writelines(output.data for output in outputs)
        replies.flush()
