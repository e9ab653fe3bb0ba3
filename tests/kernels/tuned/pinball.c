#include "../types.h"

static const u16 VALUES[8] = {10, 50, 100, 250, 500, 1000, 2500, 5000};

typedef struct { u32 score; u8 player; } Entry;

static Entry best[8];
static u8 lit[4], multiplier, balls;
static u32 score, next_ball;

static u8 is_lit(u8 target) { return (lit[target >> 3] & (u8)(1u << (target & 7))) != 0; }

static void award(u16 points) {
    for (u8 time = 0; time < multiplier; time++) score += points;
    if (score >= next_ball) {
        next_ball += 70000;
        balls++;
    }
}

static void hit(u8 target) {
    if (is_lit(target)) {
        award(VALUES[target & 7]);
        return;
    }
    lit[target >> 3] |= 1u << (target & 7);
    award(25);
    if ((lit[target >> 3] & 15) == 15) {
        lit[target >> 3] = 0;
        if (multiplier < 5) multiplier++;
        score += score >> 4;
    }
}

static void enter(u8 player) {
    if (score <= best[7].score) return;
    u8 place = 7;
    for (; place > 0 && best[place - 1].score < score; place--) best[place] = best[place - 1];
    best[place].score = score;
    best[place].player = player;
}

u16 run(u16 seed) {
    for (u8 n = 0; n < 8; n++) best[n].score = best[n].player = 0;
    balls = 0;
    for (u8 player = 0; player < 8; player++) {
        score = 0;
        next_ball = 20000;
        multiplier = 1;
        for (u8 n = 0; n < 4; n++) lit[n] = 0;
        for (u8 bounce = 0; bounce < 32; bounce++) {
            seed = seed * 5 + 13849;
            hit((seed >> 8) & 31);
        }
        enter(player);
    }
    u16 sum = balls;
    for (u8 n = 0; n < 8; n++)
        sum = sum * 2 + (u16)best[n].score + (u16)(best[n].score >> 16) + best[n].player;
    return sum;
}
