//! The macros behind azure-native.
