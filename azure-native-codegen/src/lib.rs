//! Generates services from type data.
