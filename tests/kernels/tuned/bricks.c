#include "../types.h"

typedef struct { i16 x, y, dx, dy; u8 hits; } Ball;

static Ball balls[3];
static u8 bricks[6][12], bat;
static u16 score;

static u8 knock(u8 x, u8 y) {
    if (y < 8 || y >= 32) return 0;
    u8 row = (u8)(y - 8) >> 2, column = x >> 3;
    if (!bricks[row][column]) return 0;
    if (--bricks[row][column] == 0) score += (u8)((6 - row) * 10);
    return 1;
}

static void fly(Ball *ball) {
    i16 x = ball->x + ball->dx, y = ball->y + ball->dy;
    if (x < 0 || x >= 0x6000 || knock(x >> 8, ball->y >> 8)) {
        ball->dx = -ball->dx;
        x = ball->x;
    }
    if (y < 0 || knock(x >> 8, y >> 8)) {
        ball->dy = -ball->dy;
        y = ball->y;
    } else if (y >= 0x4000) {
        i8 off = (u8)(x >> 8) - bat;
        if (off >= -12 && off <= 12) {
            ball->dx += (i16)off * 16;
            ball->hits++;
        }
        ball->dy = -ball->dy - 8;
        y = ball->y;
    }
    ball->x = x;
    ball->y = y;
}

static void follow(void) {
    u8 lowest = 0;
    for (u8 n = 1; n < 3; n++)
        if (balls[n].y > balls[lowest].y) lowest = n;
    u8 goal = balls[lowest].x >> 8;
    if (goal > (u8)(bat + 2)) bat += 3;
    else if ((u8)(goal + 2) < bat) bat -= 3;
}

u16 run(u16 seed) {
    for (u8 row = 0; row < 6; row++)
        for (u8 column = 0; column < 12; column++) bricks[row][column] = row < 2 ? 2 : 1;
    for (Ball *ball = balls; ball < balls + 3; ball++) {
        seed = seed * 5 + 13849;
        ball->x = (seed & 0x3FFF) + 0x1000;
        ball->y = 0x3000;
        ball->dx = (i16)(seed >> 6) - 512;
        ball->dy = -0x1C0;
        ball->hits = 0;
    }
    bat = 48;
    score = 0;
    for (u8 frame = 0; frame < 90; frame++) {
        for (u8 n = 0; n < 3; n++) fly(&balls[n]);
        follow();
    }
    u16 sum = score;
    for (u8 n = 0; n < 3; n++) sum = sum * 2 + balls[n].x + balls[n].hits;
    return sum;
}
