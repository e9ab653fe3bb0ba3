//! The lexer, grammar and syntax tree of Terzet.
