//! Checks Terzet source and lowers it to the IR.
