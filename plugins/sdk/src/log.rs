//! Sends printing and panics to the host, since a guest has no standard streams.
//!
//! The macros take the place of the standard ones through `#[macro_use]`, which trommel adds to
//! the author's file. A glob import could not shadow them.

use std::fmt::Arguments;

use crate::bindings::extractor_world::trommel::plugin::diagnostics;

/// What std and jiff say when they are asked for the time, a thread and the like.
const UNSUPPORTED: [&str; 2] = ["on this platform", "wasm32-unknown-unknown"];

/// Adds a line to the host's log.
pub fn log(message: Arguments<'_>) {
    if cfg!(target_arch = "wasm32") {
        diagnostics::log(&message.to_string());
    } else {
        // A project's own tests have no host.
        std::eprintln!("{message}");
    }
}

/// Makes a panic say what happened and where before the instance traps.
pub extern "C" fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let mut message = panic.payload_as_str().unwrap_or("no message");
        if UNSUPPORTED.iter().any(|sign| message.contains(sign)) {
            message = "a plugin cannot use the clock, threads, files or environment of `std`; \
                       a tool has the SDK's `clock::now()`, `fs` and `env`";
        }
        match panic.location() {
            Some(at) => log(format_args!("panicked at {at}:\n{message}")),
            None => log(format_args!("panicked: {message}")),
        }
    }));
}

/// Makes panics say what happened in a plugin that exports a world of its own.
#[macro_export]
macro_rules! report_panics {
    () => {
        #[cfg(target_arch = "wasm32")]
        #[used]
        #[unsafe(link_section = ".init_array")]
        static __REPORT_PANICS: extern "C" fn() = $crate::__private::report_panics;
    };
}

/// Writes a line to the log.
#[macro_export]
macro_rules! println {
    () => {};
    ($($message:tt)+) => { $crate::__private::log(::std::format_args!($($message)+)) };
}

/// Writes a line to the log.
#[macro_export]
macro_rules! eprintln {
    ($($message:tt)*) => { $crate::println!($($message)*) };
}

/// Writes a line to the log.
#[macro_export]
macro_rules! print {
    ($($message:tt)*) => { $crate::println!($($message)*) };
}

/// Writes a line to the log.
#[macro_export]
macro_rules! eprint {
    ($($message:tt)*) => { $crate::println!($($message)*) };
}

/// Logs each expression with its value, and passes the values on.
#[macro_export]
macro_rules! dbg {
    () => { $crate::println!("[{}:{}]", ::std::file!(), ::std::line!()) };
    ($value:expr $(,)?) => {
        match $value {
            value => {
                let (file, line) = (::std::file!(), ::std::line!());
                $crate::println!("[{file}:{line}] {} = {:?}", ::std::stringify!($value), &value);
                value
            }
        }
    };
    ($($value:expr),+ $(,)?) => { ($($crate::dbg!($value)),+) };
}
