#include "../types.h"

#define GOODS 8
#define HOLD 60
static const u16 BASES[GOODS] = {20, 45, 90, 160, 300, 520, 900, 1500};

typedef struct { u16 price, paid; u8 held; i8 trend; } Good;

static Good goods[GOODS];
static u32 purse;
static u8 cargo;
static u16 noise;

static u8 chance(void) {
    noise = noise * 5 + 13849;
    return noise >> 8;
}

static void drift(Good *good, u16 base) {
    good->trend += (chance() & 7) - 3;
    good->trend += good->price > base ? -2 : 1;
    if (good->trend > 12) good->trend = 12;
    else if (good->trend < -12) good->trend = -12;
    good->price += (i16)((i16)(base >> 4) * good->trend) >> 2;
    if ((i16)good->price < 5) good->price = 5;
}

static void trade(Good *good, u16 base) {
    if (good->held && good->price > (u16)(good->paid + (good->paid >> 3))) {
        purse += (u16)(good->price * good->held);
        cargo -= good->held;
        good->held = 0;
    } else if (!good->held && good->price < base) {
        while (good->held < 12 && cargo < HOLD && purse >= good->price) {
            purse -= good->price;
            good->held++;
            cargo++;
        }
        good->paid = good->price;
    }
}

u16 run(u16 seed) {
    noise = seed;
    purse = 60000;
    cargo = 0;
    for (u8 n = 0; n < GOODS; n++) {
        goods[n].price = BASES[n];
        goods[n].paid = goods[n].held = goods[n].trend = 0;
    }
    u32 peak = 0;
    for (u8 day = 0; day < 20; day++) {
        for (u8 n = 0; n < GOODS; n++) {
            drift(&goods[n], BASES[n]);
            trade(&goods[n], BASES[n]);
        }
        purse += purse >> 8;
        if (purse > peak) peak = purse;
    }
    return (u16)(peak >> 4) + (u16)purse + cargo;
}
