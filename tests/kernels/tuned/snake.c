#include "../types.h"

#define WIDTH 24
#define HEIGHT 16
#define RING 40
static const i8 DX[4] = {1, 0, -1, 0};
static const i8 DY[4] = {0, 1, 0, -1};

typedef struct { u8 x, y; } Cell;

static Cell body[RING], food;
static u8 taken[HEIGHT][3], head, tail, noise;

static void flip(u8 x, u8 y) { taken[y][x >> 3] ^= 0x80u >> (x & 7); }

static u8 is_free(u8 x, u8 y) {
    return x < WIDTH && y < HEIGHT && !(taken[y][x >> 3] & (0x80u >> (x & 7)));
}

static u8 gap(u8 a, u8 b) { return a > b ? a - b : b - a; }

static void drop_food(void) {
    noise = noise * 17 + 43;
    food.x = noise % WIDTH;
    food.y = noise >> 4;
}

static u8 crawl(void) {
    u8 best = 255;
    Cell to = body[head];
    for (u8 way = 0; way < 4; way++) {
        u8 x = body[head].x + DX[way], y = body[head].y + DY[way];
        if (!is_free(x, y)) continue;
        u8 distance = gap(x, food.x) + gap(y, food.y);
        if (distance < best) {
            best = distance;
            to.x = x;
            to.y = y;
        }
    }
    if (best == 255) return 0;
    if (++head == RING) head = 0;
    body[head] = to;
    flip(to.x, to.y);
    if (best == 0) {
        drop_food();
    } else {
        flip(body[tail].x, body[tail].y);
        if (++tail == RING) tail = 0;
    }
    return 1;
}

u16 run(u16 seed) {
    noise = seed;
    for (u8 y = 0; y < HEIGHT; y++)
        for (u8 x = 0; x < 3; x++) taken[y][x] = 0;
    head = tail = 0;
    body[0].x = 12;
    body[0].y = 8;
    flip(12, 8);
    drop_food();
    u16 sum = 0;
    for (u8 step = 0; step < 100 && crawl(); step++) sum = sum * 2 + body[head].x + body[tail].y;
    return sum;
}
