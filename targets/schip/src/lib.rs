//! Terzet's SCHIP target for the HP-48.
