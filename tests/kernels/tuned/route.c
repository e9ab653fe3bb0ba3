#include "../types.h"

#define SIZE 12
#define UNSEEN 255
static const i8 DX[4] = {1, 0, -1, 0};
static const i8 DY[4] = {0, 1, 0, -1};

typedef struct { u8 x, y, guess; } Node;

static u8 ground[SIZE][SIZE], best[SIZE][SIZE];
static Node open[96];
static u8 count;

static u8 gap(u8 a, u8 b) { return a > b ? a - b : b - a; }

static void reach(u8 x, u8 y, u8 cost) {
    best[y][x] = cost;
    open[count].x = x;
    open[count].y = y;
    open[count].guess = cost + gap(x, 10) + gap(y, 9);
    count++;
}

static u8 cheapest(void) {
    u8 found = 0;
    for (u8 n = 1; n < count; n++)
        if (open[n].guess < open[found].guess) found = n;
    return found;
}

u16 run(u16 seed) {
    u8 noise = seed, visits = 0;
    for (u8 y = 0; y < SIZE; y++) {
        for (u8 x = 0; x < SIZE; x++) {
            noise = noise * 5 + 59;
            ground[y][x] = (noise >> 6) + 1;
            best[y][x] = UNSEEN;
        }
    }
    count = 0;
    reach(1, 2, 0);
    while (count) {
        u8 found = cheapest(), x = open[found].x, y = open[found].y;
        open[found] = open[--count];
        visits++;
        if (x == 10 && y == 9) break;
        for (u8 way = 0; way < 4; way++) {
            u8 to_x = x + DX[way], to_y = y + DY[way];
            if (to_x >= SIZE || to_y >= SIZE) continue;
            u8 cost = best[y][x] + ground[to_y][to_x];
            if (cost < best[to_y][to_x]) reach(to_x, to_y, cost);
        }
    }
    return (u16)visits << 8 | best[9][10];
}
