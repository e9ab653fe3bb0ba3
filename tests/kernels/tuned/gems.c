#include "../types.h"

#define SIZE 8
static u8 board[SIZE][SIZE], marked[SIZE][SIZE], noise;

static u8 new_gem(void) {
    noise = noise * 29 + 11;
    return (noise >> 6) + 1;
}

static void mark(void) {
    for (u8 y = 0; y < SIZE; y++) {
        for (u8 x = 0; x < SIZE; x++) {
            u8 gem = board[y][x];
            if (x < SIZE - 2 && board[y][x + 1] == gem && board[y][x + 2] == gem)
                for (u8 n = 0; n < 3; n++) marked[y][x + n] = 1;
            if (y < SIZE - 2 && board[y + 1][x] == gem && board[y + 2][x] == gem)
                for (u8 n = 0; n < 3; n++) marked[y + n][x] = 1;
        }
    }
}

static u8 remove_marked(void) {
    u8 count = 0;
    for (u8 y = 0; y < SIZE; y++) {
        for (u8 x = 0; x < SIZE; x++) {
            if (marked[y][x]) {
                marked[y][x] = 0;
                board[y][x] = 0;
                count++;
            }
        }
    }
    return count;
}

static void fall(void) {
    for (u8 x = 0; x < SIZE; x++) {
        i8 to = SIZE - 1;
        for (i8 from = SIZE - 1; from >= 0; from--)
            if (board[from][x]) board[to--][x] = board[from][x];
        while (to >= 0) board[to--][x] = new_gem();
    }
}

u16 run(u16 seed) {
    noise = seed;
    for (u8 y = 0; y < SIZE; y++) {
        for (u8 x = 0; x < SIZE; x++) {
            board[y][x] = new_gem();
            marked[y][x] = 0;
        }
    }
    u16 score = 0;
    for (u8 turn = 0; turn < 6; turn++) {
        u8 x = noise & 3, held = board[turn][x];
        board[turn][x] = board[turn][x + 1];
        board[turn][x + 1] = held;
        mark();
        score = score * 2 + remove_marked();
        fall();
    }
    return score;
}
