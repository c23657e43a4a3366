/* Prints what each function that uses vectors.h finds in a text, by the best path that the processor has.
 *
 * Standard input: the character classes, the seams by bytes, and then the text. Arguments: the fields of SplitRules. */
#include <stdio.h>

#include "tokenizers/bytelevel/windows.h"
#include "tokenizers/kernel/stretches.h"
#include "tokenizers/wordcache/starts.h"

#define BEST(function) (has_avx2() ? function##_avx2 : function##_portable)

enum { LONGEST = 1 << 20 };
static uint8_t classes[0x110000], text[LONGEST + WINDOW], copy[LONGEST];
static uint32_t found[LONGEST + WINDOW];
static Seams seams;

static void print(size_t count) {
    for (size_t index = 0; index < count; index++) printf("%u ", found[index]);
    puts("");
}

int main(int count, char **arguments) {
    if (count != 5 || !fread(classes, sizeof classes, 1, stdin)) return 1;
    if (!fread(seams.by_bytes, sizeof seams.by_bytes, 1, stdin)) return 1;
    size_t size = fread(text, 1, LONGEST, stdin);

    SplitRules rules = {classes, atoi(arguments[1]), atoi(arguments[2]), atoi(arguments[3]), atoi(arguments[4])};
    print(BEST(split)(&rules, text, size, found));

    summarise_seams(&seams);
    print(BEST(cut_words)(&seams, text, size, found));

    PlainBytes plain = {{'<'}, 1};
    for (size_t at = 0; at < size; at++) found[at] = BEST(copy_plain)(&plain, text + at, size - at, at % 2, copy);
    print(size);

    uint8_t is_start[256] = {[' '] = 1, ['\t' ... '\r'] = 1, [0x7E ... 0x81] = 1, [0xE4 ... 0xE9] = 1};
    Ranges ranges;
    ranges_of(is_start, &ranges);
    print(BEST(find_starts)(&ranges, text, size, found));
}
