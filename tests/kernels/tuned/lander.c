#include "../types.h"

static const i8 SINE[9] = {-90, -71, -49, -25, 0, 25, 49, 71, 90};
static const u8 COSINE[9] = {90, 106, 117, 125, 127, 125, 117, 106, 90};

static u8 hills[33];
static u16 noise;

static void raise_hills(void) {
    hills[0] = hills[32] = 60;
    for (u8 span = 16; span != 0; span >>= 1) {
        for (u8 at = span; at < 32; at += span * 2) {
            noise = noise * 5 + 13849;
            i8 bump = (i16)(i8)(noise >> 8) * (i16)span >> 7;
            hills[at] = ((u16)hills[at - span] + hills[at + span]) / 2 + bump;
        }
    }
}

static u8 ground(u16 x) {
    u8 left = hills[x >> 11], right = hills[(x >> 11) + 1];
    return left + (((i16)right - (i16)left) * (i16)(x >> 8 & 7) >> 3);
}

static u16 land(void) {
    u16 x = noise, height = 38400;
    i16 dx = 300, dy = 0;
    u8 tilt = 4, fuel = 120;
    while ((u8)(height >> 8) > ground(x)) {
        if (dx > 40 && tilt > 0) tilt--;
        else if (dx < -40 && tilt < 8) tilt++;
        dy -= 30;
        if (dy < -400 && fuel >= 4) {
            u8 power = dy < -600 ? 200 : 120;
            dx += (i16)SINE[tilt] * (i16)power >> 8;
            dy += (u16)COSINE[tilt] * power >> 8;
            fuel -= 4;
        }
        x += dx;
        height += dy;
    }
    return x + fuel - dy;
}

u16 run(u16 seed) {
    u16 sum = 0;
    noise = seed;
    for (u8 n = 0; n < 4; n++) {
        raise_hills();
        sum = sum * 3 + land();
    }
    return sum;
}
