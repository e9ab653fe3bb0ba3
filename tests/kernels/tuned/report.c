#include "../types.h"

#define WIDTH 20
#define ROWS 4
static const char *const FORMS[3] = {
    "THE @ HITS YOU FOR # POINTS OF DAMAGE",
    "YOU FIND # GOLD BESIDE A SLEEPING @",
    "A @ BLOCKS THE WAY TO LEVEL #",
};
static const char *const NAMES[4] = {"ORC", "GIANT RAT", "TROLL", "WRAITH"};

static u8 line[64], length, box[ROWS][WIDTH], column;

static void put(u8 character) { line[length++] = character; }

static void put_number(u8 number) {
    if (number >= 100) put('0' + number / 100);
    if (number >= 10) put('0' + number / 10 % 10);
    put('0' + number % 10);
}

static void format(const char *form, const char *name, u8 number) {
    length = 0;
    for (; *form; form++) {
        if (*form == '@')
            for (const char *letter = name; *letter; letter++) put(*letter);
        else if (*form == '#')
            put_number(number);
        else
            put(*form);
    }
}

static void scroll(void) {
    for (u8 row = 1; row < ROWS; row++)
        for (u8 x = 0; x < WIDTH; x++) box[row - 1][x] = box[row][x];
    for (u8 x = 0; x < WIDTH; x++) box[ROWS - 1][x] = ' ';
    column = 0;
}

static void wrap(void) {
    u8 start = 0;
    while (start < length) {
        u8 end = start;
        while (end < length && line[end] != ' ') end++;
        if ((u8)(column + end - start) > WIDTH) scroll();
        while (start < end) box[ROWS - 1][column++] = line[start++];
        column++;
        start++;
    }
}

u16 run(u16 seed) {
    u8 noise = seed;
    u16 sum = 0;
    for (u8 row = 0; row < ROWS; row++) scroll();
    for (u8 round = 0; round < 4; round++) {
        for (u8 form = 0; form < 3; form++) {
            noise = noise * 13 + 7;
            format(FORMS[form], NAMES[noise >> 6], noise);
            wrap();
            for (u8 x = 0; x < WIDTH; x++) sum += box[ROWS - 2][x];
        }
    }
    return sum;
}
