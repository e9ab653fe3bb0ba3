//! Terzet's reference target: the IR interpreter with a screen.
