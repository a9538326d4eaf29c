#include "import/chrome_scan.h"

#include "base/number.h"

enum {
    MAX_GUESSES = 64,
    MAX_DECIMAL_COMMAS = 256, /* each costs another scan of its event */
    FIRST_COPY_BYTES = 512,
};

/* Whether the scanner stopped after "2," because a key cannot be a digit. Where the number has a
 * point already, its commas were those between thousands. */
static bool stopped_at_decimal_comma(const pfw_json *json, pfw_bytes text)
{
    const pfw_json_node *last =
        json->nodes.count ? &json->nodes.items[json->nodes.count - 1] : NULL;
    const char *fault = text.data + json->length;

    return last && last->type == PFW_JSON_NUMBER && pfw_is_digit(*fault) &&
           last->value.data + last->value.length + 1 == fault &&
           !memchr(last->value.data, '.', last->value.length);
}

/* A tracer that prints in the user's locale writes 2,5. The text may be read again on another
 * guess, so a copy is changed. */
static pfw_json_result scan_with_points(pfw_chrome_block *block, pfw_bytes text)
{
    pfw_buffer *copy = &block->with_points;
    pfw_json *json = &block->json;

    copy->length = 0;
    for (unsigned commas = 0;;) {
        pfw_json_result result = pfw_json_scan(json, pfw_buffer_bytes(copy));

        if (result == PFW_JSON_CUT && copy->length < text.length) {
            size_t more = PFW_MIN(text.length - copy->length, copy->length + FIRST_COPY_BYTES);

            pfw_buffer_add(copy, (pfw_bytes){text.data + copy->length, more});
            if (copy->failed)
                return PFW_JSON_NO_MEMORY;
        } else if (result == PFW_JSON_BROKEN && commas++ < MAX_DECIMAL_COMMAS &&
                   stopped_at_decimal_comma(json, pfw_buffer_bytes(copy))) {
            copy->data[json->length - 1] = '.';
        } else {
            json->needs_repair = true;
            return result;
        }
    }
}

pfw_json_result pfw_chrome_scan(pfw_chrome_block *block, pfw_bytes text)
{
    pfw_json_result result = pfw_json_scan(&block->json, text);

    return result == PFW_JSON_BROKEN && stopped_at_decimal_comma(&block->json, text)
               ? scan_with_points(block, text)
               : result;
}

/* The last byte before the offset that is no space, and its place; NUL if there is none. */
static char mark_before(pfw_bytes text, size_t *offset)
{
    while (*offset > 0) {
        if (!pfw_json_is_space(text.data[--*offset]))
            return text.data[*offset];
    }
    return '\0';
}

static bool may_follow_event(pfw_bytes text, size_t offset)
{
    bool starts_line = offset && text.data[offset - 1] == '\n';
    char mark = mark_before(text, &offset);

    return mark == ',' || mark == '}' || starts_line;
}

bool pfw_chrome_is_event(const pfw_json *json)
{
    return pfw_json_member(json, json->nodes.items, PFW_LITERAL("ph")) ||
           pfw_json_member(json, json->nodes.items, PFW_LITERAL("sf"));
}

size_t pfw_chrome_guess_last_event(pfw_chrome_block *block, pfw_bytes text)
{
    size_t end = text.length;

    for (unsigned guesses = 0; end && guesses < MAX_GUESSES; guesses++) {
        const char *brace = memrchr(text.data, '{', end);

        end = brace ? (size_t)(brace - text.data) : 0;
        if (may_follow_event(text, end) &&
            pfw_chrome_scan(block, pfw_bytes_after(text, end)) == PFW_JSON_SCANNED &&
            pfw_chrome_is_event(&block->json))
            return end;
    }
    return 0;
}

size_t pfw_chrome_find_next_event(pfw_chrome_block *block, pfw_bytes text, bool is_last,
                                  uint64_t *broken)
{
    *broken = 1;
    for (size_t at = 1; at < text.length; at++) {
        if (text.data[at] != '{' || !may_follow_event(text, at))
            continue;

        pfw_json_result result = pfw_chrome_scan(block, pfw_bytes_after(text, at));
        if (result == PFW_JSON_SCANNED && pfw_chrome_is_event(&block->json))
            return at;
        if (result == PFW_JSON_CUT && !is_last)
            return 0; /* what is found inside it may be only its arguments */
        block->scratch.failed |= result == PFW_JSON_NO_MEMORY;
        *broken += result == PFW_JSON_BROKEN;
    }
    return 0;
}

size_t pfw_chrome_find_end_of_events(pfw_chrome_block *block, pfw_bytes text, bool is_bare)
{
    pfw_buffer *trial = &block->scratch;
    unsigned guesses = 0;

    for (size_t at = 1; at < text.length && guesses < MAX_GUESSES; at++) {
        size_t before = at;

        if (text.data[at] != ']' || !strchr("},", mark_before(text, &before)))
            continue;
        guesses++;
        trial->length = 0;
        pfw_buffer_add_text(trial, is_bare ? "[" : "{\"\":[");
        pfw_buffer_add(trial, pfw_bytes_after(text, at));
        if (pfw_json_scan(&block->json, pfw_buffer_bytes(trial)) == PFW_JSON_SCANNED &&
            pfw_json_skip_space(pfw_bytes_after(pfw_buffer_bytes(trial), block->json.length))
                    .length == 0)
            return at;
    }
    return 0;
}
