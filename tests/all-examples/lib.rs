//! Empty: this package only turns on the features that the examples need.
