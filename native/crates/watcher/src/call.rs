//! One call, as the modules see it.

use crate::api::{Api, Function, Kind, Parameter, Role};
use crate::node::Env;

/// The most that any Node-API function takes.
pub const MAX_ARGUMENTS: usize = 11;

/// A call from an addon to Node.
pub struct Call<'a> {
    pub function: &'static Function,
    /// The integers and pointers, in the order of `function.parameters`. The rest are junk, as are the upper bits of an
    /// argument that is narrower than a pointer. A `before` hook may change them.
    pub arguments: &'a mut [usize; MAX_ARGUMENTS],
    /// The address that the call returns to. It is in Node if the addon's function ended with this call.
    pub caller: usize,
}

impl Call<'_> {
    pub fn api(&self) -> Api {
        self.function.api
    }

    pub fn env(&self) -> Option<Env> {
        (self.function.parameters.first() == Some(&Parameter::In(Kind::Env))).then_some(self.arguments[0])
    }

    /// Each parameter with its argument.
    pub fn each(&self) -> impl Iterator<Item = (Parameter, usize)> {
        self.function.parameters.iter().copied().zip(self.arguments.iter().copied())
    }
}

/// A call from Node to an addon.
pub struct Callback<'a> {
    pub role: Role,
    /// The addon's own function.
    pub address: usize,
    /// As `Role` lists them.
    pub arguments: &'a [usize; MAX_ARGUMENTS],
}
