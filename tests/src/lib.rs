//! Conformance programs, replays, benchmarks and checks against outside tools.
