#include "../types.h"

typedef struct { i8 x, y; u8 leg, time, pace, facing; } Flyer;

static const i8 XS[9] = {-100, -60, 0, 90, 70, 30, -20, -120, -100};
static const i8 YS[9] = {0, 110, 60, 20, -50, -115, -70, -40, 0};

static Flyer flyers[5];

static i8 between(i8 from, i8 to, u8 time) {
    return from + (i8)((u16)((i16)to - from) * time >> 8);
}

static i8 on_curve(i8 first, i8 middle, i8 last, u8 time) {
    return between(between(first, middle, time), between(middle, last, time), time);
}

static void fly(Flyer *flyer) {
    flyer->time += flyer->pace;
    if (flyer->time < flyer->pace) flyer->leg = (flyer->leg + 2) & 7;
    u8 leg = flyer->leg;
    i8 x = on_curve(XS[leg], XS[leg + 1], XS[leg + 2], flyer->time);
    i8 y = on_curve(YS[leg], YS[leg + 1], YS[leg + 2], flyer->time);
    flyer->facing = (x < flyer->x) + (y < flyer->y ? 2 : 0);
    flyer->x = x;
    flyer->y = y;
}

u16 run(u16 seed) {
    for (u8 n = 0; n < 5; n++) {
        flyers[n].x = flyers[n].y = flyers[n].facing = 0;
        flyers[n].leg = n * 2 & 7;
        flyers[n].time = seed;
        flyers[n].pace = 15 + n * 6;
    }
    u16 sum = 0;
    for (u8 frame = 0; frame < 24; frame++) {
        for (Flyer *flyer = flyers; flyer < flyers + 5; flyer++) {
            fly(flyer);
            sum += (u16)(u8)(flyer->x ^ flyer->y) + flyer->facing;
        }
    }
    return sum;
}
