"""How each architecture spells what the checks look for, as regular expressions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Arch:
    #: The ISAs whose GEMM must be found, so that a renamed symbol cannot switch the checks off.
    isas: tuple[str, ...]
    # Whole mnemonics.
    branch: str
    no_fall_through: str
    multiply: str
    # Parts of instructions.
    store: str
    vector_register: str
    stack_slot: str
    frame_setup: str
    frame_slot: str


ARCHES = {
    "x86_64": Arch(
        isas=("sse2", "avx", "avx2", "avxvnni", "avx512", "avx512vnni", "avx512bf16"),
        branch=r"j\w+",
        no_fall_through=r"jmpq?|retq|ud2",
        multiply=r"v?mul[ps][sd]|vfmadd\d+[ps][sd]|v?pmaddwd|vpdp\w+|vdpbf16ps",
        store=r".*\)$",
        vector_register=r"%[xyz]mm\d",
        stack_slot=r"\(%rsp",
        frame_setup=r"movq %rsp, %rbp",
        frame_slot=r"\(%rbp",
    ),
    "aarch64": Arch(
        isas=("neon", "neondot"),
        branch=r"b|b\.\w+|[ct]bn?z",
        no_fall_through=r"b|br|ret|brk",
        multiply=r"fmla|fmul|fmadd|sdot|smull2?",
        store=r"st",
        vector_register=r" [vqds]\d",
        stack_slot=r"\[sp",
        frame_setup=r"(mov|add) x29, sp",
        frame_slot=r"\[x29",
    ),
}
