#include "../types.h"

enum { WIDTH = 20, HEIGHT = 12 };
enum { AIR, EARTH, WALL, BOULDER, GEM };

static u8 cave[HEIGHT][WIDTH];
static u16 falls;

static void shift(u8 x, u8 y, u8 to_x, u8 to_y) {
    cave[to_y][to_x] = cave[y][x];
    cave[y][x] = AIR;
    falls++;
}

static void settle(void) {
    for (u8 y = HEIGHT - 2; y >= 1; y--) {
        for (u8 x = 1; x < WIDTH - 1; x++) {
            if (cave[y][x] < BOULDER) continue;
            u8 below = cave[y + 1][x];
            if (below == AIR) {
                shift(x, y, x, y + 1);
            } else if (below >= BOULDER) {
                if (cave[y][x - 1] == AIR && cave[y + 1][x - 1] == AIR) shift(x, y, x - 1, y + 1);
                else if (cave[y][x + 1] == AIR && cave[y + 1][x + 1] == AIR) shift(x, y, x + 1, y + 1);
            }
        }
    }
}

u16 run(u16 seed) {
    u8 noise = seed;
    for (u8 y = 0; y < HEIGHT; y++) {
        for (u8 x = 0; x < WIDTH; x++) {
            noise = noise * 13 + 7;
            u8 is_rim = x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1;
            cave[y][x] = is_rim ? WALL : noise < 50 ? BOULDER : noise < 70 ? GEM : noise < 130 ? EARTH : AIR;
        }
    }
    falls = 0;
    for (u8 turn = 0; turn < 8; turn++) {
        cave[7][2 + turn * 2] = AIR;
        settle();
    }
    u16 sum = falls;
    for (u8 x = 0; x < WIDTH; x++) sum = sum * 2 + cave[HEIGHT - 2][x];
    return sum + falls;
}
