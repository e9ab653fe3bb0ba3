#include "../types.h"

#define SIZE 6
static const i8 DX[8] = {1, 1, 0, -1, -1, -1, 0, 1};
static const i8 DY[8] = {0, 1, 1, 1, 0, -1, -1, -1};
static const i8 EDGES[SIZE] = {4, -2, 1, 1, -2, 4};

static u8 board[SIZE][SIZE];

static u8 run_length(u8 x, u8 y, u8 way, u8 player) {
    for (u8 length = 0;; length++) {
        x += DX[way];
        y += DY[way];
        if (x >= SIZE || y >= SIZE || !board[y][x]) return 0;
        if (board[y][x] == player) return length;
    }
}

static void place(u8 x, u8 y, u8 player) {
    for (u8 way = 0; way < 8; way++) {
        u8 at_x = x, at_y = y;
        for (u8 left = run_length(x, y, way, player); left; left--) {
            at_x += DX[way];
            at_y += DY[way];
            board[at_y][at_x] = player;
        }
    }
    board[y][x] = player;
}

static void take_turn(u8 player, u8 whim) {
    i8 best = -100;
    u8 best_x = 0, best_y = 0;
    for (u8 y = 0; y < SIZE; y++) {
        for (u8 x = 0; x < SIZE; x++) {
            if (board[y][x]) continue;
            u8 flips = 0;
            for (u8 way = 0; way < 8; way++) flips += run_length(x, y, way, player);
            if (!flips) continue;
            i8 worth = flips + EDGES[x] + EDGES[y] + ((x ^ y ^ whim) & 3);
            if (worth > best) {
                best = worth;
                best_x = x;
                best_y = y;
            }
        }
    }
    if (best != -100) place(best_x, best_y, player);
}

u16 run(u16 seed) {
    for (u8 y = 0; y < SIZE; y++)
        for (u8 x = 0; x < SIZE; x++) board[y][x] = 0;
    board[2][2] = board[3][3] = 1;
    board[2][3] = board[3][2] = 2;
    for (u8 turn = 0; turn < 5; turn++) take_turn((turn & 1) + 1, (u8)(seed >> 3) + turn);
    u16 sum = 0;
    for (u8 y = 0; y < SIZE; y++)
        for (u8 x = 0; x < SIZE; x++) sum = sum * 3 + board[y][x];
    return sum;
}
