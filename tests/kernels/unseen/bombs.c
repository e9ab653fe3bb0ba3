#include "../types.h"

enum { WIDTH = 13 };
enum { EMPTY, PILLAR, BRICK, BOMB };
static const i8 WAYS[4] = {1, -1, WIDTH, -WIDTH};

typedef struct { u8 cell, fuse, reach; } Bomb;

static u8 field[143], broken, noise;
static Bomb bombs[6];
static u16 burnt;

static void blast(Bomb *bomb) {
    field[bomb->cell] = EMPTY;
    for (u8 way = 0; way < 4; way++) {
        u8 cell = bomb->cell;
        for (u8 left = bomb->reach; left != 0; left--) {
            cell += WAYS[way];
            u8 thing = field[cell];
            if (thing == EMPTY) {
                burnt += cell;
                continue;
            }
            if (thing == BRICK) {
                field[cell] = EMPTY;
                broken++;
            } else if (thing == BOMB) {
                for (Bomb *other = bombs; other < bombs + 6; other++) {
                    if (other->cell == cell && other->fuse > 1) other->fuse = 1;
                }
            }
            break;
        }
    }
}

u16 run(u16 seed) {
    noise = seed;
    for (u8 y = 0; y < 11; y++) {
        for (u8 x = 0; x < WIDTH; x++) {
            noise = noise * 13 + 7;
            u8 is_solid = x == 0 || x == WIDTH - 1 || y == 0 || y == 10 || ((x | y) & 1) == 0;
            field[(u8)(y * WIDTH + x)] = is_solid ? PILLAR : noise < 100 ? BRICK : EMPTY;
        }
    }
    for (u8 n = 0; n < 6; n++) bombs[n].cell = bombs[n].fuse = bombs[n].reach = 0;
    broken = 0;
    burnt = 0;
    for (u8 frame = 0; frame < 100; frame++) {
        for (Bomb *bomb = bombs; bomb < bombs + 6; bomb++) {
            if (bomb->fuse == 0) {
                noise = noise * 13 + 7;
                if (field[noise >> 1] == EMPTY) {
                    bomb->cell = noise >> 1;
                    bomb->fuse = 8;
                    bomb->reach = 2 + (noise & 3);
                    field[noise >> 1] = BOMB;
                }
            } else if (--bomb->fuse == 0) {
                blast(bomb);
            }
        }
    }
    return burnt + broken;
}
