"""Disassembles a library into functions."""

import re
import subprocess
from dataclasses import dataclass, field

LABEL = re.compile(r"[0-9a-f]+ <(.+)>:")
RELOCATION = re.compile(r"\s+[0-9a-f]+:\s+R_\w+\s+(?:\.text\.(?:unlikely\.)?)?([^\s+-]+)\S*")
INSTRUCTION = re.compile(r"\s+([0-9a-f]+):\s+(?:\{e?vex\}\s+)?(\S+)\s*(.*?)(?:\s+(?:#|//) .*)?")
ESCAPES = {
    "_$LT$": "<",
    "$LT$": "<",
    "$GT$": ">",
    "$u20$": " ",
    "$u7b$": "{",
    "$u7d$": "}",
    "..": "::",
}


@dataclass
class Instruction:
    address: int
    mnemonic: str
    operands: str
    #: What the linker is to fill in, such as the target of a call.
    symbol: str | None = None

    def __str__(self):
        return f"{self.mnemonic} {self.operands}"


@dataclass
class Function:
    name: str
    instructions: list[Instruction] = field(default_factory=list)


def output_of(*command, stdin=None):
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def readable(name):
    """Finishes what a C++ demangler leaves of a Rust name."""
    for escape, text in ESCAPES.items():
        name = name.replace(escape, text)
    return re.sub(r"::h[0-9a-f]{16}.*", "", name)


def disassemble(library):
    functions = []
    listing = output_of("llvm-objdump", "--disassemble", "--reloc", "--no-show-raw-insn", library)
    for line in listing.splitlines():
        if match := LABEL.fullmatch(line):
            functions.append(Function(match[1]))
        elif match := RELOCATION.fullmatch(line):
            functions[-1].instructions[-1].symbol = match[1]
        elif match := INSTRUCTION.fullmatch(line):
            functions[-1].instructions.append(Instruction(int(match[1], 16), match[2], match[3]))
    demangle(functions)
    return functions


def demangle(functions):
    linked = [each for function in functions for each in function.instructions if each.symbol]
    symbols = list({function.name for function in functions} | {each.symbol for each in linked})
    demangled = output_of("llvm-cxxfilt", stdin="\n".join(symbols)).splitlines()
    names = dict(zip(symbols, map(readable, demangled), strict=True))
    for function in functions:
        function.name = names[function.name]
    for instruction in linked:
        instruction.symbol = names[instruction.symbol]
