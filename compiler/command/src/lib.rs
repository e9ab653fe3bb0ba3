//! One game source for the HP-48, the Vectrex and the 1984 Macintosh.
