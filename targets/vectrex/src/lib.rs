//! Terzet's 6809 target for the Vectrex.
