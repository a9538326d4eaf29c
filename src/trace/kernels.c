#include "trace/kernels.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/utf8.h"

enum {
    MOST_DIGITS = 19
};

const char *pfw_slot_integer(const char *at, uint64_t *value)
{
    uint64_t number = 0;
    size_t length = 0;

    for (; length <= MOST_DIGITS && pfw_is_digit(at[length]); length++)
        number = number * 10 + (uint64_t)(at[length] - '0');

    if (length == 0 || length > MOST_DIGITS || number >= PFW_INTEGER_LIMIT)
        return NULL;
    *value = number;
    return at[0] == '0' && length > 1 ? NULL : at + length;
}

const char *pfw_slot_text(const char *at)
{
    while (*at != '"') {
        unsigned char byte = (unsigned char)*at;
        uint32_t code_point;
        size_t length = byte >= ' ' && byte != '\\';

        if (byte >= 0x80)
            length = pfw_utf8_decode((pfw_bytes){at, PFW_UTF8_MAX_BYTES}, &code_point);
        if (!length)
            return NULL;
        at += length;
    }
    return at;
}

const char *pfw_slot_token(const char *at)
{
    const char *end = at;

    while (pfw_is_digit(*end) || *end == '.' || *end == '-' || *end == '+' || (*end | ' ') == 'e')
        end++;
    return end == at ? NULL : end;
}

static bool is_in_ranges(const pfw_step *step, const char *at)
{
    unsigned char outside = 0;

    for (size_t byte = 0; byte < PFW_STEP_BYTES; byte++)
        outside |= (unsigned char)(at[byte] - step->lowest[byte]) > step->above[byte];
    return !outside;
}

static const char *match(const pfw_step *step, const char *line, uint64_t *values)
{
    for (const char *at = line; at && is_in_ranges(step, at); step++) {
        const char *fixed = at + step->fixed.offset;
        const char *start = at + step->length;

        if (step->fixed.slot == PFW_SLOT_INTEGER)
            values[step->fixed.target] = pfw_digits_value(fixed, step->fixed.width);
        else if (step->fixed.slot == PFW_SLOT_TEXT)
            values[step->fixed.target] = pfw_span_pack(line, fixed, fixed + step->fixed.width);

        if (step->slot == PFW_SLOT_END)
            return start;
        if (step->slot == PFW_SLOT_NONE) {
            at = start;
        } else if (step->slot == PFW_SLOT_INTEGER) {
            at = pfw_slot_integer(start, &values[step->target]);
        } else {
            at = step->slot == PFW_SLOT_TEXT ? pfw_slot_text(start) : pfw_slot_token(start);
            values[step->target] = pfw_span_pack(line, start, at ? at : start);
        }
    }
    return NULL;
}

static const char *find(pfw_bytes text, pfw_bytes needle)
{
    return memmem(text.data, text.length, needle.data, needle.length);
}

static size_t split(pfw_bytes text, size_t from, uint32_t *line_ends, size_t limit)
{
    size_t count = 0;

    for (; count < limit; count++) {
        const char *newline = memchr(text.data + from, '\n', text.length - from);

        if (!newline)
            break;
        from = (size_t)(newline + 1 - text.data);
        line_ends[count] = (uint32_t)from;
    }
    return count;
}

static const pfw_kernels portable = {"portable", match, find, split};
static const pfw_kernels general = {"general", NULL, find, split};

const pfw_kernels *pfw_kernels_named(const char *name)
{
    const pfw_kernels *best_first[] = {pfw_kernels_avx2(), pfw_kernels_neon(), &portable, &general};

    for (size_t at = 0; at < PFW_COUNT_OF(best_first); at++) {
        if (best_first[at] && (!name || strcmp(name, best_first[at]->name) == 0))
            return best_first[at];
    }
    return NULL;
}

const pfw_kernels *pfw_kernels_choose(void)
{
    const pfw_kernels *named = pfw_kernels_named(getenv("PFW_PARSER"));

    return named ? named : pfw_kernels_named(NULL);
}
