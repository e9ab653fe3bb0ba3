#include "../types.h"

typedef struct { u16 x; u8 y; i8 dx, dy; } Craft;

static Craft crafts[12];
static u8 radar[8][32], blips[12];

static u8 sweep(u16 ship_x, u8 ship_y) {
    u8 nearest = 255;
    u16 least = 65535;
    for (u8 n = 0; n < 12; n++) {
        Craft *craft = &crafts[n];
        radar[blips[n] >> 5][blips[n] & 31] = 0;
        craft->x += (i16)craft->dx * 8;
        craft->y += craft->dy;
        if (craft->y < 8 || craft->y > 240) craft->dy = -craft->dy;
        i16 ahead = craft->x - ship_x;
        u8 column = 16 + (ahead >> 11);
        radar[craft->y >> 5][column] = n + 1;
        blips[n] = (craft->y & 0xE0) | column;
        if (ahead > 0) {
            u16 distance = (ahead >> 4) + (u8)(craft->y > ship_y ? craft->y - ship_y : ship_y - craft->y);
            if (distance < least) {
                least = distance;
                nearest = n;
            }
        }
    }
    return nearest;
}

u16 run(u16 seed) {
    u16 noise = seed, sum = 0, ship_x = 0;
    for (u8 y = 0; y < 8; y++) {
        for (u8 x = 0; x < 32; x++) radar[y][x] = 0;
    }
    for (u8 n = 0; n < 12; n++) {
        noise = noise * 5 + 13849;
        crafts[n].x = noise;
        crafts[n].y = 60 + (noise >> 9);
        crafts[n].dx = noise;
        crafts[n].dy = (noise >> 4 & 7) - 3;
        blips[n] = 0;
    }
    for (u8 frame = 0; frame < 20; frame++) {
        ship_x += 900;
        u8 nearest = sweep(ship_x, 100 + frame);
        sum = sum * 2 + nearest + radar[3][frame];
    }
    return sum;
}
