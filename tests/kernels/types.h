/* The C twins give the same results whether int has 8, 16 or 32 bits. */
typedef unsigned char u8;
typedef signed char i8;
typedef unsigned int u16 __attribute__((mode(HI)));
typedef signed int i16 __attribute__((mode(HI)));
typedef unsigned int u32 __attribute__((mode(SI)));

u16 run(u16 seed);
