#include "../types.h"

typedef struct { u16 pattern; u8 period, wait, goes_left, is_water; } Lane;

static const u16 PATTERNS[8] = {0, 0x1818, 0x4210, 0x0C30, 0, 0xF3CE, 0x7C7C, 0xE79E};

static Lane lanes[8];
static u8 row, column, crossings, deaths;

static u8 is_safe(const Lane *lane) {
    return (u8)(lane->pattern >> column & 1) == lane->is_water;
}

static void flow(void) {
    for (u8 n = 0; n < 8; n++) {
        Lane *lane = &lanes[n];
        if (--lane->wait != 0) continue;
        lane->wait = lane->period;
        if (lane->goes_left) lane->pattern = lane->pattern << 1 | lane->pattern >> 15;
        else lane->pattern = lane->pattern >> 1 | lane->pattern << 15;
        if (n == row && lane->is_water) column = (column + (lane->goes_left ? 1 : 15)) & 15;
    }
}

u16 run(u16 seed) {
    for (u8 n = 0; n < 8; n++) {
        lanes[n].pattern = PATTERNS[n];
        lanes[n].period = lanes[n].wait = 2 + ((n + seed) & 3);
        lanes[n].goes_left = n & 1;
        lanes[n].is_water = n > 4;
    }
    row = crossings = deaths = 0;
    column = 8;
    for (u8 frame = 0; frame < 90; frame++) {
        flow();
        if (!is_safe(&lanes[row])) {
            deaths++;
            row = 0;
        } else if ((frame & 1) == 0 && is_safe(&lanes[(row + 1) & 7])) {
            row = (row + 1) & 7;
            if (row == 0) crossings++;
        }
    }
    return lanes[5].pattern + (u16)crossings * 100 + (u16)deaths * 16 + column;
}
