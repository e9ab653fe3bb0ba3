#include "../types.h"

static const u8 BITS[8] = {1, 2, 4, 8, 16, 32, 64, 128}, POINTS[5] = {30, 20, 20, 10, 10};

static u8 rows[5], left, top;
static i8 step;
static u16 score;

static void march(void) {
    u8 any = 0, first = 0, last = 7;
    for (u8 n = 0; n < 5; n++) any |= rows[n];
    if (any == 0) {
        for (u8 n = 0; n < 5; n++) rows[n] = 255;
        top = 10;
        return;
    }
    while (!(any & BITS[first])) first++;
    while (!(any & BITS[last])) last--;
    u8 edge = left + 16 * (step > 0 ? last : first);
    if ((step > 0 && edge >= 200) || (step < 0 && edge <= 40)) {
        step = -step;
        top += 2;
    } else {
        left += step;
    }
}

static u8 hits(u8 x, u8 y) {
    u8 across = x - left, down = y - top;
    if (across >= 128 || down >= 80 || (across & 15) >= 12 || (down & 15) >= 10) return 0;
    u8 bit = BITS[across >> 4];
    if (!(rows[down >> 4] & bit)) return 0;
    rows[down >> 4] ^= bit;
    score += POINTS[down >> 4];
    return 1;
}

u16 run(u16 seed) {
    u8 noise = seed, shot_x[3] = {70, 110, 150}, shot_y[3] = {120, 140, 160};
    for (u8 n = 0; n < 5; n++) rows[n] = 255;
    left = 60;
    top = 10;
    step = 3;
    score = 0;
    for (u8 frame = 0; frame < 150; frame++) {
        march();
        for (u8 n = 0; n < 3; n++) {
            shot_y[n] -= 7;
            if (shot_y[n] < 7 || hits(shot_x[n], shot_y[n])) {
                noise = noise * 13 + 7;
                shot_x[n] = 60 + (noise >> 1);
                shot_y[n] = 130;
            }
        }
    }
    return score + left + top;
}
