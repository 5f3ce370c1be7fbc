//! Python peers, through the requests that `python/race.py` serves.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Entrant;
use crate::contest::{Contestant, Entry, Operands, Problem};

pub fn load<P: Problem>(interpreter: &Path, name: &str) -> Result<Entrant<P>> {
    let script = format!("{}/python/{name}_peer.py", env!("CARGO_MANIFEST_DIR"));
    let helper = Rc::new(RefCell::new(Helper::spawn(interpreter, &script)?));
    Ok(Box::new(move |problem| {
        let Operands { params, inputs, .. } = problem.operands();
        let sizes: Vec<_> = inputs.iter().map(|input| input.len()).collect();
        let request = json!({"do": "prepare", "suite": P::SUITE, "params": params, "sizes": sizes});
        let variants: usize = helper.borrow_mut().ask(request, &inputs)?;
        let job = |variant| Box::new(Job { helper: Rc::clone(&helper), variant }) as Entry<P>;
        Ok((0..variants).map(job).collect())
    }))
}

struct Helper {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Helper {
    fn spawn(interpreter: &Path, script: &str) -> Result<Self> {
        let mut process = Command::new(interpreter)
            // No bytecode in the source tree, and no packages but the peer's own.
            .args(["-B", "-E", "-s", script])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().expect("stdout is piped"));
        Ok(Self { process, replies })
    }

    fn ask<Reply: DeserializeOwned>(&mut self, request: Value, data: &[&[u8]]) -> Result<Reply> {
        let requests = self.process.stdin.as_mut().expect("stdin is piped");
        requests.write_all(format!("{request}\n").as_bytes())?;
        data.iter().try_for_each(|bytes| requests.write_all(bytes))?;
        let mut reply = String::new();
        ensure!(self.replies.read_line(&mut reply)? > 0, "the Python helper stopped");
        Ok(serde_json::from_str(&reply)?)
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        // Closing its input would not end a helper that is stuck writing an unread reply.
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// One of the jobs that the helper prepared last.
struct Job {
    helper: Rc<RefCell<Helper>>,
    variant: usize,
}

impl<P: Problem> Contestant<P> for Job {
    fn time(&mut self, _: &mut P, calls: u64) -> Result<Duration> {
        let request = json!({"do": "time", "variant": self.variant, "calls": calls});
        Ok(Duration::from_secs_f64(self.helper.borrow_mut().ask(request, &[])?))
    }

    fn publish(&mut self, problem: &mut P) -> Result<()> {
        let mut helper = self.helper.borrow_mut();
        let outputs = problem.operands().outputs;
        let sizes: Vec<usize> =
            helper.ask(json!({"do": "publish", "variant": self.variant}), &[])?;
        let expected: Vec<_> = outputs.iter().map(|output| output.len()).collect();
        ensure!(sizes == expected, "its outputs have {sizes:?} bytes, not {expected:?}");
        Ok(outputs.into_iter().try_for_each(|output| helper.replies.read_exact(output))?)
    }
}
