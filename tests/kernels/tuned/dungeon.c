#include "../types.h"

enum { WIDTH = 32, HEIGHT = 18 };
enum { ROCK, FLOOR, CORRIDOR };

typedef struct { u8 left, top, right, bottom; } Room;

static u8 map[HEIGHT][WIDTH], count;
static Room rooms[8];
static u16 noise;

static u8 roll(u8 limit) {
    noise = noise * 5 + 13849;
    return (u16)(u8)(noise >> 8) * limit >> 8;
}

static u8 is_free(const Room *new) {
    for (u8 n = 0; n < count; n++) {
        const Room *old = &rooms[n];
        if (new->left <= old->right && old->left <= new->right && new->top <= old->bottom && old->top <= new->bottom) return 0;
    }
    return 1;
}

static void tunnel(const Room *from, const Room *to) {
    u8 x = from->left, y = from->top;
    while (x != to->left || y != to->top) {
        if (x < to->left) x++;
        else if (x > to->left) x--;
        else if (y < to->top) y++;
        else y--;
        if (map[y][x] == ROCK) map[y][x] = CORRIDOR;
    }
}

static void dig_level(void) {
    for (u8 y = 0; y < HEIGHT; y++) {
        for (u8 x = 0; x < WIDTH; x++) map[y][x] = ROCK;
    }
    count = 0;
    for (u8 n = 0; n < 20; n++) {
        Room *new = &rooms[count];
        new->left = 1 + roll(WIDTH - 10);
        new->top = 1 + roll(HEIGHT - 7);
        new->right = new->left + 3 + roll(6);
        new->bottom = new->top + 2 + roll(4);
        if (!is_free(new)) continue;
        for (u8 y = new->top, bottom = new->bottom; y < bottom; y++) {
            for (u8 x = new->left, right = new->right; x < right; x++) map[y][x] = FLOOR;
        }
        if (count > 0) tunnel(&rooms[count - 1], new);
        if (++count == 8) break;
    }
}

u16 run(u16 seed) {
    u16 sum = 0;
    noise = seed;
    for (u8 level = 0; level < 3; level++) {
        dig_level();
        for (u8 y = 0; y < HEIGHT; y++) sum = sum * 2 + map[y][y + 6];
        sum += count;
    }
    return sum;
}
