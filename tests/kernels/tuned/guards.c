#include "../types.h"

enum { PATROL, CHASE, SEARCH, REST };
typedef struct { u16 x, goal; i8 step; u8 state, timer, stamina; } Guard;

static Guard guards[6];
static u16 thief, shouts[8];
static u8 first, last, catches;

static u8 is_near(u16 a, u16 b, u8 reach) {
    return a > b ? (u16)(a - b) < reach : (u16)(b - a) < reach;
}

static void enter(Guard *guard, u8 state, u8 timer) {
    guard->state = state;
    guard->timer = timer;
}

static void patrol(Guard *guard) {
    guard->x += guard->step;
    if (--guard->timer == 0) {
        guard->step = -guard->step;
        guard->timer = 12;
    }
    if (is_near(guard->x, thief, 40)) {
        shouts[last] = thief;
        last = (last + 1) & 7;
        enter(guard, CHASE, 0);
    }
}

static void chase(Guard *guard) {
    if (guard->x < thief) guard->x += 5;
    else guard->x -= 5;
    guard->stamina--;
    if (is_near(guard->x, thief, 6)) catches++;
    if (guard->stamina == 0) enter(guard, REST, 6);
}

static void search(Guard *guard) {
    if (guard->x < guard->goal) guard->x += 3;
    else guard->x -= 3;
    if (--guard->timer == 0 || is_near(guard->x, guard->goal, 4)) enter(guard, PATROL, 8);
}

static void rest(Guard *guard) {
    guard->stamina += 2;
    if (--guard->timer == 0) enter(guard, PATROL, 12);
}

static void (*const STATES[4])(Guard *) = {patrol, chase, search, rest};

static void listen(void) {
    while (first != last) {
        u16 place = shouts[first];
        first = (first + 1) & 7;
        for (Guard *guard = guards; guard < guards + 6; guard++) {
            if (guard->state == PATROL && is_near(guard->x, place, 200)) {
                guard->goal = place;
                enter(guard, SEARCH, 15);
            }
        }
    }
}

u16 run(u16 seed) {
    for (u8 n = 0; n < 6; n++) {
        Guard *guard = &guards[n];
        guard->x = 300 + (u16)n * 110;
        guard->goal = 0;
        guard->step = 2;
        guard->stamina = 10;
        enter(guard, PATROL, n + 5);
    }
    thief = 250 + (seed & 63);
    first = last = catches = 0;
    for (u8 frame = 0; frame < 70; frame++) {
        thief += 9;
        for (Guard *guard = guards; guard < guards + 6; guard++) STATES[guard->state](guard);
        listen();
    }
    u16 sum = catches;
    for (u8 n = 0; n < 6; n++) sum = sum * 2 + guards[n].x + guards[n].state;
    return sum;
}
