//! This package only owns the examples and the end-to-end tests.

/// The code in these pages compiles.
#[cfg(doctest)]
#[doc = include_str!("../docs/automation.md")]
#[doc = include_str!("../docs/pipelines.md")]
#[doc = include_str!("../docs/testing.md")]
struct Manual;
