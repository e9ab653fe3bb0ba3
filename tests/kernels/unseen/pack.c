#include "../types.h"

typedef struct { u8 weight, worth, most, armour; } Kind;
typedef struct { u8 kind, count; } Slot;

static const Kind KINDS[8] = {
    {1, 2, 20, 0}, {2, 9, 5, 0}, {12, 20, 1, 3}, {20, 45, 1, 6},
    {1, 30, 9, 0}, {6, 4, 3, 0}, {5, 12, 1, 1}, {3, 7, 6, 0},
};

static Slot slots[10];
static u8 used, burden;
static u16 sold;

static void drop_cheapest(void) {
    u8 cheapest = 0;
    for (u8 n = 1; n < used; n++) {
        if (KINDS[slots[n].kind].worth < KINDS[slots[cheapest].kind].worth) cheapest = n;
    }
    Slot slot = slots[cheapest];
    burden -= KINDS[slot.kind].weight * slot.count;
    sold += (u16)KINDS[slot.kind].worth * slot.count;
    slots[cheapest] = slots[--used];
}

static void pick_up(u8 kind) {
    while ((u8)(burden + KINDS[kind].weight) > 150 || used == 10) drop_cheapest();
    burden += KINDS[kind].weight;
    for (u8 n = 0; n < used; n++) {
        if (slots[n].kind == kind && slots[n].count < KINDS[kind].most) {
            slots[n].count++;
            return;
        }
    }
    slots[used].kind = kind;
    slots[used++].count = 1;
}

static u8 armour(void) {
    u8 best = 0;
    for (u8 n = 0; n < used; n++) {
        if (KINDS[slots[n].kind].armour > best) best = KINDS[slots[n].kind].armour;
    }
    return best;
}

u16 run(u16 seed) {
    u8 noise = seed;
    u16 sum = 0;
    used = burden = 0;
    sold = 0;
    for (u8 find = 0; find < 50; find++) {
        noise = noise * 13 + 7;
        pick_up(noise >> 5);
        sum += armour();
    }
    return sum + sold + burden;
}
