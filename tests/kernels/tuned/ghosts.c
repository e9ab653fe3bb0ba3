#include "../types.h"

static const u16 WALLS[11] = {0xFFFF, 0x8181, 0xBDBD, 0x8001, 0xB7ED, 0x8421, 0xB5AD, 0x8001, 0xBDBD, 0x8181, 0xFFFF};
static const i8 RIGHT[4] = {0, -1, 0, 1}, DOWN[4] = {-1, 0, 1, 0};

typedef struct { u8 x, y, way, fright; } Ghost;

static Ghost ghosts[4];
static u8 maze[11][16], noise;

static void move_toward(Ghost *ghost, u8 goal_x, u8 goal_y) {
    u8 best = ghost->way ^ 2;
    u16 least = 65535;
    for (u8 way = 0; way < 4; way++) {
        u8 x = ghost->x + RIGHT[way], y = ghost->y + DOWN[way];
        if (way == (ghost->way ^ 2) || maze[y][x]) continue;
        i8 across = x - goal_x, down = y - goal_y;
        u16 distance = (i16)across * across + (i16)down * down;
        if (distance < least) {
            least = distance;
            best = way;
        }
    }
    ghost->way = best;
    ghost->x += RIGHT[best];
    ghost->y += DOWN[best];
}

u16 run(u16 seed) {
    for (u8 y = 0; y < 11; y++) {
        u16 bits = WALLS[y];
        for (u8 x = 0; x < 16; x++) {
            maze[y][x] = bits & 1;
            bits >>= 1;
        }
    }
    for (u8 n = 0; n < 4; n++) {
        ghosts[n].x = 3 + n * 3;
        ghosts[n].y = 3;
        ghosts[n].way = 1;
        ghosts[n].fright = 0;
    }
    noise = seed;
    u16 sum = 0;
    for (u8 turn = 0; turn < 36; turn++) {
        u8 hero_x = 1 + (turn >> 2);
        for (u8 n = 0; n < 4; n++) {
            Ghost *ghost = &ghosts[n];
            noise = noise * 13 + 7;
            if (ghost->fright > 0) {
                ghost->fright--;
                move_toward(ghost, noise & 15, noise >> 4);
            } else {
                move_toward(ghost, hero_x + n * 2, 7);
                if (ghost->x == hero_x || noise < 12) ghost->fright = 5;
            }
            sum += (u8)(ghost->x ^ ghost->y);
        }
    }
    return sum;
}
