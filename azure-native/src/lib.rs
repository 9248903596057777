//! Infrastructure as code for Azure.
