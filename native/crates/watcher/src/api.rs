//! What the watcher knows about Node-API's functions. The table itself is generated from the headers.

pub use crate::table::{Api, FUNCTIONS};

#[derive(Clone, Copy)]
pub struct Function {
    pub api: Api,
    pub name: &'static str,
    /// Its parameters in order, without the one that is a `double`.
    pub parameters: &'static [Parameter],
    /// False if it returns nothing.
    pub has_status: bool,
}

/// The things that Node hands to an addon, and that belong to one environment.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    Env,
    Value,
    Reference,
    AsyncWork,
    Deferred,
    ThreadsafeFunction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    In(Kind),
    /// Where the function writes a new one, if it succeeds.
    Out(Kind),
    /// An array of values, whose length is the parameter before.
    Values,
    Callback(Role),
    Other,
}

/// Why Node calls a function of an addon. Functions that JavaScript calls are not among these.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// `(env, exports)`: the addon is loaded into a new environment.
    Init,
    /// `(env, data, hint)`
    Finalizer,
    /// `(argument)`
    CleanupHook,
    /// `(handle, argument)`
    AsyncCleanupHook,
    /// `(env, data)`, on a thread of libuv's pool.
    Execute,
    /// `(env, status, data)`
    Complete,
    /// `(env, function, context, data)`, for a thread-safe function. `env` is null while it is being torn down.
    CallJs,
}

pub type Status = u32;
pub const OK: Status = 0;
