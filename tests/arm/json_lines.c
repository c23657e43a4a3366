/* For each line of standard input, prints the bytes of its "text" in hexadecimal, or why there are none. */
#include <stdio.h>

#include "sources/json_strings.h"

static uint8_t copy[1 << 16];

int main(void) {
    char *line = NULL;
    size_t room;
    for (ssize_t size; (size = getline(&line, &room, stdin)) > 0; puts("")) {
        const uint8_t *start = (const uint8_t *)line;
        Scanner scanner = {start + size, {{(const uint8_t *)"text", 4, RECORD, copy}}, 1};
        int is_record;
        if (!is_valid_utf8(start, size)) printf("not UTF-8");
        else if (!scan_line(&scanner, start, &is_record)) printf("declined");
        else for (const uint8_t *at = copy; at < scanner.keys[0].out; at++) printf("%02x", *at);
    }
}
