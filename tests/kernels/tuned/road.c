#include "../types.h"

#define LINES 24
static const i8 BENDS[8] = {0, 5, 12, 3, -7, -14, -4, 9};

static u8 centres[LINES], widths[LINES], stripes[LINES];
static u16 distance;
static i16 car;
static u8 speed;

static void lay_road(void) {
    i16 x = 0, slope = -car / 16;
    u16 depth = distance;
    for (u8 line = 0; line < LINES; line++) {
        slope += BENDS[depth >> 9 & 7];
        x += slope;
        depth += (u8)(10 + line * 4);
        centres[line] = 128 + ((i16)(x + car) >> 8);
        widths[line] = 100 - line * 4;
        stripes[line] = depth >> 6 & 1;
    }
}

static void drive(i8 steering) {
    car += (i16)steering * 40;
    car -= (i16)BENDS[distance >> 9 & 7] * (i16)speed / 8;
    if (car > 6000 || car < -6000) {
        speed -= speed / 4;
        car -= car / 8;
    } else if (speed < 200) {
        speed += 9;
    }
    distance += speed;
}

u16 run(u16 seed) {
    u16 sum = 0;
    distance = seed;
    car = 0;
    speed = 20;
    for (u8 frame = 0; frame < 20; frame++) {
        lay_road();
        drive(centres[8] > 128 ? -3 : 2);
        sum = sum * 2 + centres[20] + widths[sum & 15] + stripes[12];
    }
    return sum + distance;
}
