//! This package only owns the examples and the end-to-end tests.
