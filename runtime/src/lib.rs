//! The library that Terzet games use, embedded as source.
