#include "../types.h"

typedef struct { u8 x; i16 y, speed; u8 is_live; } Shot;
typedef struct { u8 x, y; i8 step; u8 width, health; u16 bounty; } Raider;

static Shot shots[6];
static Raider raiders[10];
static u16 noise, score;

static u8 roll(void) {
    noise = noise * 5 + 13849;
    return noise >> 8;
}

static void spawn(Raider *raider) {
    raider->x = (roll() & 127) + 40;
    raider->y = (roll() & 63) + 8;
    raider->step = roll() & 1 ? 2 : -2;
    raider->width = (roll() & 15) + 8;
    raider->health = 2;
    raider->bounty = (u16)raider->y * 5;
}

static void fire(u8 x) {
    for (Shot *shot = shots; shot < shots + 6; shot++) {
        if (!shot->is_live) {
            shot->is_live = 1;
            shot->x = x;
            shot->y = 0x6000;
            shot->speed = -0x380;
            return;
        }
    }
}

static u8 hits(Shot *shot, Raider *raider) {
    u8 y = shot->y >> 8;
    return shot->x >= raider->x && shot->x < (u8)(raider->x + raider->width)
        && y >= raider->y && y < (u8)(raider->y + 8);
}

static void frame(void) {
    for (Raider *raider = raiders; raider < raiders + 10; raider++) {
        raider->x += raider->step;
        if (raider->x < 16 || raider->x > 200) raider->step = -raider->step;
    }
    for (Shot *shot = shots; shot < shots + 6; shot++) {
        if (!shot->is_live) continue;
        shot->speed -= 24;
        shot->y += shot->speed;
        if (shot->y < 0) {
            shot->is_live = 0;
            continue;
        }
        for (Raider *raider = raiders; raider < raiders + 10; raider++) {
            if (hits(shot, raider)) {
                shot->is_live = 0;
                if (--raider->health == 0) {
                    score += raider->bounty;
                    spawn(raider);
                }
                break;
            }
        }
    }
}

u16 run(u16 seed) {
    noise = seed;
    score = 0;
    for (u8 n = 0; n < 10; n++) spawn(&raiders[n]);
    for (u8 n = 0; n < 6; n++) shots[n].is_live = 0;
    for (u8 turn = 0; turn < 48; turn++) {
        if (!(turn & 1)) fire((roll() & 127) + 40);
        frame();
    }
    u16 sum = score;
    for (u8 n = 0; n < 10; n++) sum = sum * 2 + raiders[n].x;
    return sum;
}
