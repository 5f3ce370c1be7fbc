# Usage: llvm-objdump -dr --no-show-raw-insn --no-print-imm-hex LIBRARY |
#            awk -v limit=BYTES -f stack.awk
#
# Prints the deepest call chain that starts in kernel code of an x86-64 library, and fails if its
# frames add up to more than `limit`. A reference to a function counts as a call.

function get_depth(name,    callees, count, i, depth, deepest) {
    if (name in depths) return depths[name]
    depths[name] = 0 # Ends a cycle.
    count = split(references[name], callees, " ")
    for (i = 1; i <= count; i++) {
        depth = get_depth(callees[i])
        if (depth > deepest) { deepest = depth; deepest_callee[name] = callees[i] }
    }
    return depths[name] = frames[name] + deepest
}

/^[0-9a-f]+ <.*>:$/ {
    name = substr($2, 2, length($2) - 3)
    frames[name] = 8 # The return address.
    references[name] = ""
    in_probe_loop = 0
    next
}
$2 ~ /^R_X86_64/ {
    sub(/^\.text\.(unlikely\.)?/, "", $3)
    sub(/[-+]0x[0-9a-f]+$/, "", $3)
    references[name] = references[name] " " $3
    next
}
$2 == "pushq" { frames[name] += 8 }
$2 == "andq" && $4 == "%rsp" { frames[name] -= substr($3, 2) } # Realignment.
$2 == "subq" && $3 ~ /^\$[0-9]+,$/ && $4 ~ /^%(rsp|r11)$/ {
    # A large frame is probed a page at a time, down to the address in r11.
    if (!in_probe_loop) frames[name] += substr($3, 2)
    in_probe_loop = $4 == "%r11"
}

END {
    # The generator puts each entry point and tile in a module `isa_NAME`.
    for (name in references) if (name ~ /[0-9.]isa_[a-z]/) roots[name]
    for (name in roots) if (get_depth(name) > total) { total = depths[name]; root = name }
    for (name = root; name != ""; name = deepest_callee[name]) print frames[name] + 0, name
    # A smaller total means that the prologues were not recognised.
    minimum = 8192
    printf "%d bytes in the deepest kernel, expected from %d to %d\n", total, minimum, limit
    exit !(total >= minimum && total <= limit)
}
