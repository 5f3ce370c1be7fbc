// Usage: node .ci/wasm.mjs TESTS.wasm [FILTER]
//
// Runs the kernel tests whose names contain FILTER. The other half is in tests/kernels/wasm.rs.

import { readFileSync } from "node:fs";

const [path, filter = ""] = process.argv.slice(2);
if (!path) {
  console.error("Usage: node .ci/wasm.mjs TESTS.wasm [FILTER]");
  process.exit(2);
}
const module = new WebAssembly.Module(readFileSync(path));

// Calls an export, and returns the text that it sent and any error. A panic aborts
// and may leave the heap in any state, so every call gets an instance of its own.
function call(name, ...args) {
  let text = "";
  const send = (start, length) => {
    text += Buffer.from(exports.memory.buffer, start >>> 0, length).toString();
  };
  const { exports } = new WebAssembly.Instance(module, { runner: { send } });
  try {
    exports[name](...args);
    return { text };
  } catch (error) {
    return { error, text };
  }
}

function ask(name) {
  const { error, text } = call(name);
  if (error) throw error;
  return text;
}

let [passed, failed, ignored] = [0, 0, 0];

function report(name, failure) {
  console.log(`test ${name} ... ${failure ? `FAILED\n${failure}\n` : "ok"}`);
  if (failure) failed++;
  else passed++;
}

const expected = process.env.UKERN_EXPECT_ISA;
if (expected) {
  const detected = ask("send_best_isa");
  report("best_isa", detected !== expected && `expected ${expected}, but detected ${detected}`);
}

for (const [index, line] of ask("send_tests").split("\n").entries()) {
  const [name, ignoreReason] = line.split("\t");
  if (!name.includes(filter)) continue;
  if (ignoreReason) {
    console.log(`test ${name} ... ignored (${ignoreReason})`);
    ignored++;
    continue;
  }
  const { error, text } = call("run_test", index);
  report(name, error && (text || error.stack));
}

console.log(`\n${passed} passed, ${failed} failed, ${ignored} ignored`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
