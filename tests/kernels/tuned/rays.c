#include "../types.h"

static const i8 SINES[32] = {
    0, 12, 24, 36, 45, 53, 59, 63, 64, 63, 59, 53, 45, 36, 24, 12,
    0, -12, -24, -36, -45, -53, -59, -63, -64, -63, -59, -53, -45, -36, -24, -12,
};

static u8 walls[16][16];
static struct { i16 x, y; u8 angle; } eye;
static i16 heights[16];

static u8 is_solid(i16 x, i16 y) { return walls[y >> 8][x >> 8] != 0; }

static u8 cast(u8 angle) {
    i16 dx = (i16)SINES[(angle + 8) & 31] * 2, dy = (i16)SINES[angle & 31] * 2;
    i16 x = eye.x, y = eye.y;
    u8 steps = 0;
    while (steps < 24 && !is_solid(x, y)) {
        x += dx;
        y += dy;
        steps++;
    }
    return steps;
}

static void walk(void) {
    i16 x = eye.x + (i16)SINES[(eye.angle + 8) & 31] * 4;
    i16 y = eye.y + (i16)SINES[eye.angle & 31] * 4;
    if (is_solid(x, y)) {
        eye.angle += 7;
    } else {
        eye.x = x;
        eye.y = y;
        eye.angle++;
    }
}

u16 run(u16 seed) {
    u8 noise = seed;
    for (u8 y = 0; y < 16; y++) {
        for (u8 x = 0; x < 16; x++) {
            noise = noise * 5 + 3;
            walls[y][x] = x == 0 || x == 15 || y == 0 || y == 15 || noise < 20;
        }
    }
    walls[8][8] = 0;
    eye.x = eye.y = 0x880;
    eye.angle = noise;
    for (u8 n = 0; n < 16; n++) heights[n] = 0;
    for (u8 frame = 0; frame < 5; frame++) {
        walk();
        for (u8 column = 0; column < 16; column++) {
            i16 wanted = 1000 - (i16)cast(eye.angle + column - 8) * 60;
            heights[column] += (i16)(wanted - heights[column]) / 4;
        }
    }
    u16 sum = 0;
    for (u8 n = 0; n < 16; n++) sum = sum * 3 + heights[n];
    return sum;
}
