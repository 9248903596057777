//! Infrastructure as code for Azure.

mod model;
mod state;
