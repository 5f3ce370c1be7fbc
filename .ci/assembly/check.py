"""Usage: check.py ARCH LIBRARY

The checks of .ci/disassembly, on a library that is already built.
"""

import re
import sys

from arches import ARCHES
from listing import disassemble, output_of
from loops import innermost_loops

KERNEL = re.compile(r"ukern::.*::isa_\w+::[a-z]\d+_\w+")
GEMM_TILE = re.compile(
    r"ukern::.*::isa_(?P<isa>\w+)::(?P<kernel>(?P<format>\w+)_gemm_\w+)"
    r"::(?P<kind>tile|edge)_\d+x\d+"
)
#: Intrinsics, operations, the helpers in an ISA's prelude, and `wide`, but no entry points.
MUST_INLINE = re.compile(
    r"core_arch::|\bwide::"
    r"|\bsimd::(?!profile::|.*Simd>::run$|vector::(run_(on|shared)|isa_\w+::detect)$)"
)

NEON_MODEL = "neoverse-n1"
LEAST_SHARE_OF_PEAK = 0.85
#: The formats that are held to it. The others spend the same pipes on widening their operands.
PLAIN_FLOATS = ("f32", "f64")
#: The instruction that sets the peak of each ISA's products, by the format's first part.
NEON_PEAKS = {
    ("neon", "f32"): "fmla v{}.4s, v30.4s, v31.4s",
    ("neon", "f64"): "fmla v{}.2d, v30.2d, v31.2d",
    ("neon", "i8"): "smull v{}.8h, v30.8b, v31.8b",
    ("neondot", "i8"): "sdot v{}.4s, v30.16b, v31.16b",
}


def check_inlining(functions):
    kernels = sum(bool(KERNEL.fullmatch(function.name)) for function in functions)
    print(f"  {kernels} kernels in {len(functions)} functions")
    if not kernels:
        yield "found no kernels"
    # Whatever is not inlined gets a copy in the library. Its callers are those that mention it,
    # since x86-64 often calls through a register.
    copies = {function.name for function in functions if MUST_INLINE.search(function.name)}
    for copy in sorted(copies):
        callers = {f.name for f in functions if any(each.symbol == copy for each in f.instructions)}
        yield f"{copy} is not inlined into {', '.join(sorted(callers)[:3]) or 'its callers'}"


def products(loop, arch):
    return [each for each in loop if re.fullmatch(arch.multiply, each.mnemonic)]


def gemm_tiles(functions, arch):
    """Each register tile as (the parts of its name, its function, its inner loops)."""
    for function in functions:
        if name := GEMM_TILE.fullmatch(function.name):
            loops = innermost_loops(function.instructions, arch)
            yield name, function, [loop for loop in loops if products(loop, arch)]


def vectors_on_stack(loop, function, arch):
    # Without a frame, the frame pointer is a register like any other.
    has_frame = any(re.match(arch.frame_setup, str(each)) for each in function.instructions)
    slot = f"{arch.stack_slot}|{arch.frame_slot}" if has_frame else arch.stack_slot
    lines = map(str, loop)
    return [
        line for line in lines if re.search(slot, line) and re.search(arch.vector_register, line)
    ]


def check_spills(tiles, arch):
    print(f"  {sum(len(loops) for *_, loops in tiles)} inner loops in {len(tiles)} GEMM tiles")
    for isa in sorted(set(arch.isas) - {name["isa"] for name, *_ in tiles}):
        yield f"found no GEMM tile for {isa}"
    for name, function, loops in tiles:
        # Where the compiler vectorises plain Rust, the choice of instructions is its own.
        if not loops and name["isa"] != "scalar":
            yield f"found no inner loop in {function.name}"
        for loop in loops:
            spills = vectors_on_stack(loop, function, arch)
            # On AVX an edge's mask is one more vector. It never changes, so reading it back
            # delays no sum, and costs less than a smaller tile would.
            only_mask = (
                name["kind"] == "edge" and len(spills) == 1 and not re.match(arch.store, spills[0])
            )
            if spills and not only_mask:
                where = f"{function.name}+{loop[0].address:#x}"
                yield f"{where}: {len(spills)} vector spills or reloads, such as `{spills[0]}`"


def estimate_cycles(instructions):
    """The cycles that one trip through a loop takes, once the pipeline is full."""
    trips = 500
    source = re.sub(r"0x[0-9a-f]+ <.*>", "start", "\n".join(["start:", *map(str, instructions)]))
    options = ["-mtriple=aarch64", f"-mcpu={NEON_MODEL}", f"-iterations={trips}"]
    report = output_of("llvm-mca", *options, stdin=source)
    return int(re.search(r"Total Cycles:\s+(\d+)", report)[1]) / trips


def check_neon_throughput(tiles, arch):
    kernels = {}
    for name, _, loops in tiles:
        if (peak := NEON_PEAKS.get((name["isa"], name["format"].split("_")[0]))) and loops:
            kernels.setdefault((name["kernel"], name["format"], peak), []).extend(loops)
    for (kernel, data_format, peak), loops in sorted(kernels.items()):
        main_loop = max(loops, key=lambda loop: len(products(loop, arch)))
        multiplies = [str(each) for each in products(main_loop, arch)]
        independent = [peak.format(register) for register in range(30)]
        cycles = estimate_cycles(main_loop)
        share = len(multiplies) / cycles * estimate_cycles(independent) / len(independent)
        print(
            f"  {kernel}: {len(multiplies)} products in {len(main_loop)} instructions and"
            f" {cycles:.1f} cycles, an estimated {share:.1%} of the {peak.split()[0]} peak of {NEON_MODEL}"
        )
        if data_format not in PLAIN_FLOATS:
            continue
        if others := [each for each in multiplies if not re.fullmatch(r"fmla .*\[\d\]", each)]:
            yield f"{kernel}: {len(others)} products are not by-lane FMAs: `{others[0]}`"
        if share < LEAST_SHARE_OF_PEAK:
            yield f"{kernel}: under {LEAST_SHARE_OF_PEAK:.0%} of the FMA peak"


def main():
    if len(sys.argv) != 3 or sys.argv[1] not in ARCHES:
        sys.exit(__doc__)
    _, arch_name, library = sys.argv
    print(arch_name)
    arch, functions = ARCHES[arch_name], disassemble(library)
    tiles = list(gemm_tiles(functions, arch))
    faults = [*check_inlining(functions), *check_spills(tiles, arch)]
    if "neon" in arch.isas:
        faults += check_neon_throughput(tiles, arch)
    for fault in faults:
        print(f"  FAILED: {fault}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
