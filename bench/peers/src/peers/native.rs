//! C and C++ peers, through the interface of `native/race.h`.

use std::ffi::{c_uint, c_void};
use std::path::Path;
use std::ptr::NonNull;
use std::time::Duration;

use anyhow::Result;
use libloading::Library;
use ukern_bench::timing;

use super::Entrant;
use crate::contest::{Contestant, Entry, Operands, Problem};

type Handle = NonNull<c_void>;
type Create<Params> = unsafe extern "C" fn(&Params, *const *mut u8, c_uint) -> Option<Handle>;

#[derive(Clone, Copy)]
struct Methods {
    run: unsafe extern "C" fn(Handle, u64),
    publish: unsafe extern "C" fn(Handle),
    free: unsafe extern "C" fn(Handle),
}

pub fn load<P: Problem>(shim: &Path) -> Result<Entrant<P>> {
    // SAFETY: the shim is built from `native/`, whose exports have these signatures. It is never
    // unloaded, so the function pointers stay valid.
    let (create, methods) = unsafe {
        let library = Box::leak(Box::new(Library::new(shim)?));
        let symbol = format!("race_{}", P::SUITE.replace('-', "_"));
        let methods = Methods {
            run: *library.get("job_run")?,
            publish: *library.get("job_publish")?,
            free: *library.get("job_free")?,
        };
        (*library.get::<Create<P::Params>>(symbol.as_str())?, methods)
    };
    Ok(Box::new(move |problem| {
        let Operands { params, inputs, outputs } = problem.operands();
        let inputs = inputs.into_iter().map(|input| input.as_ptr().cast_mut());
        let pointers: Vec<_> = inputs.chain(outputs.into_iter().map(<[u8]>::as_mut_ptr)).collect();
        // SAFETY: `params` has the layout that the shim expects, and describes these operands.
        let handles =
            (0..).map_while(|variant| unsafe { create(params, pointers.as_ptr(), variant) });
        Ok(handles.map(|handle| Box::new(Job { handle, methods }) as Entry<P>).collect())
    }))
}

/// A C++ `Job`, which points into the operands of the problem that it was made for.
struct Job {
    handle: Handle,
    methods: Methods,
}

impl<P> Contestant<P> for Job {
    fn time(&mut self, _: &mut P, calls: u64) -> Result<Duration> {
        // SAFETY: the job is live, and the borrow of its problem keeps the operands for it alone.
        Ok(timing::measure(|| unsafe { (self.methods.run)(self.handle, calls) }).1)
    }

    fn publish(&mut self, _: &mut P) -> Result<()> {
        // SAFETY: as in `time`.
        unsafe { (self.methods.publish)(self.handle) };
        Ok(())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // SAFETY: the handle came from the same shim, and is not used again.
        unsafe { (self.methods.free)(self.handle) }
    }
}
