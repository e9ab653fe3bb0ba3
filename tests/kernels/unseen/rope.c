#include "../types.h"

#define KNOTS 8

typedef struct { i16 x, y, dx, dy; } Knot;

static Knot knots[KNOTS];

static void pull(void) {
    for (Knot *knot = knots + 1; knot < knots + KNOTS; knot++) {
        i16 force_x = (i16)(knot[-1].x - knot->x) >> 2;
        i16 force_y = (i16)(knot[-1].y + 160 - knot->y) >> 2;
        knot->dx += force_x;
        knot->dy += force_y + 6;
        knot[-1].dx -= force_x;
        knot[-1].dy -= force_y;
    }
}

static void swing(Knot *knot) {
    knot->dx -= knot->dx >> 4;
    knot->dy -= knot->dy >> 4;
    knot->x += knot->dx;
    knot->y += knot->dy;
    if (knot->y > 1500) {
        knot->y = 1500;
        knot->dy = -knot->dy / 2;
    }
}

u16 run(u16 seed) {
    for (u8 n = 0; n < KNOTS; n++) {
        knots[n].x = (i16)n * 100;
        knots[n].y = (i16)n * 120;
        knots[n].dx = knots[n].dy = 0;
    }
    i16 hand = 40 + (seed & 31);
    for (u8 frame = 0; frame < 24; frame++) {
        knots[0].x += hand;
        if (knots[0].x > 400 || knots[0].x < -400) hand = -hand;
        pull();
        for (Knot *knot = knots + 1; knot < knots + KNOTS; knot++) swing(knot);
    }
    u16 sum = 0;
    for (u8 n = 0; n < KNOTS; n++) sum = sum * 2 + (knots[n].x ^ knots[n].y);
    return sum;
}
