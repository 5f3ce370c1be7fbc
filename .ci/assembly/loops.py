"""Finds a function's innermost loops.

A backward branch is not enough to go by: the compiler moves parts of a loop out of line, and also
jumps back to code that is in no loop. So this follows the control flow.
"""

import re


def innermost_loops(code, arch):
    """Each loop that holds no other, as its instructions in address order."""
    successors = control_flow(code, arch)
    predecessors = [[] for _ in code]
    for source, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(source)

    loops = {}
    for head, sources in enumerate(predecessors):
        if len(sources) < 2:
            continue
        # An edge closes a loop if the only way to its source is through its target.
        behind_head = reach([head], successors) - reach([0], successors, avoiding={head})
        if latches := behind_head.intersection(sources):
            loops[head] = reach(latches, predecessors, avoiding={head}) | {head}

    def cycles(body):
        """The cycles among some instructions. A loop with two entries has no head to be found by."""
        outside = set(range(len(code))) - body
        joins = (each for each in body if len(predecessors[each]) > 1)
        around = (
            reach([each], successors, outside) & reach([each], predecessors, outside)
            for each in joins
        )
        return {frozenset(cycle) for cycle in around if len(cycle) > 1}

    leaves = ((head, body) for head, body in loops.items() if body & loops.keys() == {head})
    innermost = (inner for head, body in leaves for inner in cycles(body - {head}) or [body])
    return [[code[position] for position in sorted(body)] for body in innermost]


def control_flow(code, arch):
    """For each instruction, the positions of those that may run next, jump tables aside."""
    positions = {instruction.address: position for position, instruction in enumerate(code)}
    successors = [[] for _ in code]
    for position, instruction in enumerate(code):
        if not re.fullmatch(arch.no_fall_through, instruction.mnemonic) and position + 1 < len(
            code
        ):
            successors[position].append(position + 1)
        # A branch with a symbol leaves the function.
        is_local = re.fullmatch(arch.branch, instruction.mnemonic) and not instruction.symbol
        if is_local and (target := re.search(r"0x([0-9a-f]+) <", instruction.operands)):
            successors[position].append(positions[int(target[1], 16)])
    return successors


def reach(starts, edges, avoiding=()):
    seen, pending = set(), list(starts)
    while pending:
        node = pending.pop()
        if node not in avoiding and node not in seen:
            seen.add(node)
            pending += edges[node]
    return seen
