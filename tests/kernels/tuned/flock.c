#include "../types.h"

#define COUNT 8
typedef struct { i16 x, y, dx, dy; } Bird;
static Bird birds[COUNT];

static i16 size(i16 n) { return n < 0 ? -n : n; }

static i16 limit(i16 speed) {
    if (speed > 200) return 200;
    if (speed < -200) return -200;
    return speed;
}

static void steer(u8 n, i16 centre_x, i16 centre_y) {
    Bird *bird = &birds[n];
    i16 push_x = (i16)(centre_x - bird->x) >> 6, push_y = (i16)(centre_y - bird->y) >> 6;
    for (u8 other = 0; other < COUNT; other++) {
        if (other == n) continue;
        i16 gap_x = bird->x - birds[other].x, gap_y = bird->y - birds[other].y;
        if ((i16)(size(gap_x) + size(gap_y)) < 900) {
            push_x += gap_x / 8;
            push_y += gap_y / 8;
        }
    }
    bird->dx = limit(bird->dx + push_x);
    bird->dy = limit(bird->dy + push_y);
}

u16 run(u16 seed) {
    for (u8 n = 0; n < COUNT; n++) {
        seed = seed * 5 + 13849;
        birds[n].x = (i16)(seed & 0xFFF) - 2048;
        birds[n].y = (i16)(seed >> 4) - 2048;
        birds[n].dx = birds[n].dy = 0;
    }
    for (u8 frame = 0; frame < 8; frame++) {
        i16 total_x = 0, total_y = 0;
        for (u8 n = 0; n < COUNT; n++) {
            total_x += birds[n].x;
            total_y += birds[n].y;
        }
        for (u8 n = 0; n < COUNT; n++) steer(n, total_x / COUNT, total_y / COUNT);
        for (u8 n = 0; n < COUNT; n++) {
            birds[n].x += birds[n].dx;
            birds[n].y += birds[n].dy;
        }
    }
    u16 sum = 0;
    for (u8 n = 0; n < COUNT; n++) sum = (sum * 2 + birds[n].x) ^ birds[n].y;
    return sum;
}
