#include "../types.h"

static const u8 FIRST[4] = {0, 3, 0, 12}, ACROSS[4] = {4, 4, 1, 1};
static const i8 ALONG[4] = {1, -1, 4, -4};

static u8 board[16], noise;
static u16 score;

static u8 slide_line(u8 first, i8 step) {
    u8 moved = 0, to = first, from = first;
    for (u8 n = 1; n < 4; n++) {
        from += step;
        u8 tile = board[from];
        if (tile == 0) continue;
        board[from] = 0;
        if (board[to] == tile) {
            board[to] = tile + 1;
            score += (u16)1 << tile;
            to += step;
            moved = 1;
        } else {
            if (board[to] != 0) to += step;
            board[to] = tile;
            if (to != from) moved = 1;
        }
    }
    return moved;
}

static void add_tile(void) {
    noise = noise * 13 + 7;
    u8 at = noise >> 4;
    while (board[at] != 0) at = (at + 1) & 15;
    board[at] = (noise & 7) == 0 ? 2 : 1;
}

u16 run(u16 seed) {
    for (u8 n = 0; n < 16; n++) board[n] = 0;
    score = 0;
    noise = seed;
    add_tile();
    for (u8 turn = 0; turn < 60; turn++) {
        noise = noise * 13 + 7;
        u8 way = noise >> 6, first = FIRST[way], moved = 0;
        for (u8 line = 0; line < 4; line++) {
            if (slide_line(first, ALONG[way])) moved = 1;
            first += ACROSS[way];
        }
        if (moved) add_tile();
    }
    u16 sum = score;
    for (u8 n = 0; n < 16; n++) sum = sum * 3 + board[n];
    return sum;
}
