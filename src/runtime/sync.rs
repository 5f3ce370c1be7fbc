//! A mutex, with or without `std`.

#[cfg(target_os = "none")]
pub use spin::Mutex;
#[cfg(not(target_os = "none"))]
pub use std::sync::Mutex;

use core::ops::DerefMut;

/// Locks a mutex whose contents stay valid if a holder panics.
pub fn lock<T>(mutex: &Mutex<T>) -> impl DerefMut<Target = T> {
    #[cfg(target_os = "none")]
    return mutex.lock();
    #[cfg(not(target_os = "none"))]
    return mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
}
