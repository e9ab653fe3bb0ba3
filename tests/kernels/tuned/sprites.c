#include "../types.h"

#define COUNT 16

typedef struct { u16 x; u8 y; i8 speed; u8 frame, kind; } Thing;
typedef struct { u8 x, y, picture, flags; } Entry;

static const u8 FIRST_PICTURE[4] = {0, 4, 10, 12}, FRAMES[4] = {4, 6, 2, 3};

static Thing things[COUNT];
static Entry list[COUNT];
static u8 listed;
static u16 camera;

static void animate(Thing *thing) {
    thing->x += thing->speed;
    if (thing->x < 16 || thing->x > 620) thing->speed = -thing->speed;
    thing->frame++;
    if (thing->frame >> 1 == FRAMES[thing->kind]) thing->frame = 0;
}

static void add(const Thing *thing) {
    u16 x = thing->x - camera;
    if (x >= 256) return;
    Entry *at = list + listed;
    while (at > list && at[-1].y > thing->y) {
        at[0] = at[-1];
        at--;
    }
    at->x = x;
    at->y = thing->y;
    at->picture = FIRST_PICTURE[thing->kind] + (thing->frame >> 1);
    at->flags = (thing->speed < 0 ? 0x40 : 0) | thing->kind;
    listed++;
}

u16 run(u16 seed) {
    u16 noise = seed, sum = 0;
    for (Thing *thing = things; thing < things + COUNT; thing++) {
        noise = noise * 5 + 13849;
        thing->x = 40 + (noise >> 7);
        thing->y = noise;
        thing->speed = (noise >> 4 & 7) - 4;
        thing->frame = 0;
        thing->kind = noise >> 10 & 3;
    }
    for (u8 frame = 0; frame < 18; frame++) {
        camera = (u16)frame * 16;
        listed = 0;
        for (Thing *thing = things; thing < things + COUNT; thing++) {
            animate(thing);
            add(thing);
        }
        for (u8 n = 0; n < listed; n++) sum = sum * 2 + (u8)(list[n].x ^ list[n].picture ^ list[n].flags);
    }
    return sum;
}
