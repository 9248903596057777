//! What real programs need and the type data does not describe. Each service re-exports its part.

#[cfg(feature = "authorization")]
pub(crate) mod authorization;
#[cfg(feature = "keyvault")]
pub(crate) mod keyvault;
#[cfg(feature = "storage")]
pub(crate) mod storage;
