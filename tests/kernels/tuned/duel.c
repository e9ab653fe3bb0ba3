#include "../types.h"

typedef struct { u8 ticks, next; i8 advance; u8 reach, harm; } Pose;
typedef struct { u8 x, pose, ticks, health, faces_left, has_struck; } Fighter;

enum { STAND = 0, BLOCK = 8, REEL = 9 };
static const Pose POSES[10] = {
    {1, 0, 0, 0, 0}, {3, 0, 2, 0, 0},
    {2, 3, 0, 0, 0}, {2, 4, 1, 20, 3}, {2, 0, 0, 0, 0},
    {3, 6, 0, 0, 0}, {3, 7, 1, 28, 7}, {4, 0, -1, 0, 0},
    {5, 0, 0, 0, 0}, {4, 0, -3, 0, 0},
};
static const u8 OPENINGS[4] = {1, 2, 5, BLOCK};

static Fighter fighters[2];
static u8 noise, blocks;

static void take(Fighter *fighter, u8 pose) {
    fighter->pose = pose;
    fighter->ticks = POSES[pose].ticks;
    fighter->has_struck = 0;
}

static void act(Fighter *fighter, Fighter *foe) {
    fighter->faces_left = foe->x < fighter->x;
    u8 gap = fighter->faces_left ? fighter->x - foe->x : foe->x - fighter->x;
    if (--fighter->ticks == 0) {
        noise = noise * 13 + 7;
        take(fighter, fighter->pose != STAND ? POSES[fighter->pose].next : gap > 30 ? 1 : OPENINGS[noise >> 6]);
    }
    const Pose *pose = &POSES[fighter->pose];
    if (pose->advance < 0 || gap > 12) {
        u8 x = fighter->x + (fighter->faces_left ? -pose->advance : pose->advance);
        if (x >= 8 && x < 200) fighter->x = x;
    }
    if (gap < pose->reach && !fighter->has_struck) {
        fighter->has_struck = 1;
        if (foe->pose == BLOCK) {
            blocks++;
        } else {
            foe->health = foe->health > pose->harm ? foe->health - pose->harm : 100;
            take(foe, REEL);
        }
    }
}

u16 run(u16 seed) {
    noise = seed;
    blocks = 0;
    for (u8 n = 0; n < 2; n++) {
        fighters[n].x = 60 + n * 70;
        fighters[n].health = 100;
        fighters[n].faces_left = 0;
        take(&fighters[n], STAND);
    }
    for (u8 frame = 0; frame < 180; frame++) {
        for (u8 n = 0; n < 2; n++) act(&fighters[n], &fighters[n ^ 1]);
    }
    u16 sum = blocks;
    for (u8 n = 0; n < 2; n++) sum = sum * 8 + fighters[n].x + fighters[n].health;
    return sum;
}
