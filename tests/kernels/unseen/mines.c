#include "../types.h"

enum { WIDTH = 12, HEIGHT = 10, MINE = 16, SHOWN = 32 };
static const i8 AROUND[8] = {-WIDTH - 1, -WIDTH, -WIDTH + 1, -1, 1, WIDTH - 1, WIDTH, WIDTH + 1};

static u8 cells[WIDTH * HEIGHT], pending[80];
static u16 noise;

static u8 any_cell(void) {
    noise = noise * 5 + 13849;
    return (u8)(1 + (noise >> 13)) * WIDTH + 1 + (u8)((u16)(u8)noise * 10 >> 8);
}

static void lay(void) {
    for (u8 n = 0; n < WIDTH * HEIGHT; n++) cells[n] = SHOWN;
    for (u8 y = 1; y < HEIGHT - 1; y++) {
        for (u8 x = 1; x < WIDTH - 1; x++) cells[(u8)(y * WIDTH + x)] = 0;
    }
    for (u8 n = 0; n < 9; n++) {
        u8 at = any_cell();
        if (cells[at] & MINE) continue;
        cells[at] |= MINE;
        for (u8 way = 0; way < 8; way++) cells[(u8)(at + AROUND[way])]++;
    }
}

static u8 uncover(u8 start) {
    if (cells[start] >= MINE) return 0;
    u8 waiting = 1, found = 0;
    pending[0] = start;
    cells[start] |= SHOWN;
    while (waiting > 0) {
        u8 at = pending[--waiting];
        found++;
        if (cells[at] != SHOWN) continue;
        for (u8 way = 0; way < 8; way++) {
            u8 next = at + AROUND[way];
            if (cells[next] < SHOWN) {
                cells[next] |= SHOWN;
                pending[waiting++] = next;
            }
        }
    }
    return found;
}

u16 run(u16 seed) {
    u16 sum = 0;
    noise = seed;
    for (u8 game = 0; game < 4; game++) {
        lay();
        for (u8 guess = 0; guess < 8; guess++) sum = sum * 3 + uncover(any_cell());
    }
    return sum;
}
