#include "expr/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "expr/regex_syntax.h"

enum {
    MAX_STEPS = 10000000,
    /* For the places that a match may have to come back to. */
    FIRST_STACK_BYTES = 32 << 10,
    MAX_STACK_BYTES = 8 << 20,
    /* The same where the system allows no JIT, and PCRE2 interprets. */
    MAX_DEPTH = 1000000,
    MAX_HEAP_KIB = 64 << 10,
};

/* The bytes of a vector type are compared at once on any processor that can. */
typedef char byte_block __attribute__((vector_size(16)));

/* Bytes that every match holds in a row: how many, and copies of those at its ends. */
typedef struct {
    size_t length;
    byte_block first;
    byte_block last;
} needle;

struct pfw_regex {
    pcre2_code *code;
    bool has_jit;
    needle needle;
};

struct pfw_regex_matcher {
    pcre2_match_data *data;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
    int pairs; /* of offsets that the last match set; 0 if it had more than there is room for */
};

static pfw_status compile(pfw_bytes pattern, pfw_regex *regex, pfw_error *error)
{
    /* To POSIX, a newline is a character like any other. */
    uint32_t options = PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY;
    PCRE2_UCHAR cause[128];
    PCRE2_SIZE offset;
    int fault;

    regex->code =
        pcre2_compile((PCRE2_SPTR)pattern.data, pattern.length, options, &fault, &offset, NULL);
    if (regex->code) {
        regex->has_jit = pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0;
        return PFW_OK;
    }
    if (fault == PCRE2_ERROR_HEAP_FAILED)
        return pfw_fail_memory(error);

    pcre2_get_error_message(fault, cause, sizeof cause);
    return pfw_fail(error, PFW_USAGE, PFW_NOT_A_REGEX "%s", (const char *)cause);
}

pfw_status pfw_regex_open(pfw_bytes pattern, pfw_regex **regex, pfw_error *error)
{
    pfw_buffer translated = {0};
    pfw_buffer required = {0};

    *regex = calloc(1, sizeof **regex);
    if (!*regex)
        return pfw_fail_memory(error);

    pfw_status status = pfw_regex_translate(pattern, &translated, &required, error);

    if (status == PFW_OK)
        status = compile(pfw_buffer_bytes(&translated), *regex, error);
    if (required.length)
        (*regex)->needle = (needle){required.length, (byte_block){0} + required.data[0],
                                    (byte_block){0} + required.data[required.length - 1]};
    pfw_buffer_free(&translated);
    pfw_buffer_free(&required);
    if (status != PFW_OK) {
        pfw_regex_close(*regex);
        *regex = NULL;
    }
    return status;
}

void pfw_regex_close(pfw_regex *regex)
{
    if (regex)
        pcre2_code_free(regex->code);
    free(regex);
}

void pfw_regex_matcher_close(pfw_regex_matcher *matcher)
{
    if (!matcher)
        return;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->limits);
    pcre2_jit_stack_free(matcher->stack);
    free(matcher);
}

static pfw_regex_matcher *open_matcher(void)
{
    pfw_regex_matcher *matcher = calloc(1, sizeof *matcher);

    if (!matcher)
        return NULL;
    matcher->data = pcre2_match_data_create(2, NULL); /* the match and its first group */
    matcher->limits = pcre2_match_context_create(NULL);
    if (!matcher->data || !matcher->limits) {
        pfw_regex_matcher_close(matcher);
        return NULL;
    }

    /* NULL without a JIT, which PCRE2 takes for its small default stack. */
    matcher->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, MAX_STACK_BYTES, NULL);
    pcre2_jit_stack_assign(matcher->limits, NULL, matcher->stack);
    pcre2_set_match_limit(matcher->limits, MAX_STEPS);
    pcre2_set_depth_limit(matcher->limits, MAX_DEPTH);
    pcre2_set_heap_limit(matcher->limits, MAX_HEAP_KIB);
    return matcher;
}

/* Whether the needle's first and last byte fit at any of a block of places. */
static inline byte_block fits_in_block(const char *places, needle wanted)
{
    byte_block firsts;
    byte_block lasts;

    memcpy(&firsts, places, sizeof firsts);
    memcpy(&lasts, places + wanted.length - 1, sizeof lasts);
    return (byte_block)((firsts == wanted.first) & (lasts == wanted.last));
}

/* False only if the text lacks the needle. */
static inline bool may_hold(pfw_bytes text, needle wanted)
{
    if (!wanted.length || text.length < wanted.length)
        return !wanted.length;

    size_t places = text.length - wanted.length + 1;
    uint64_t halves[2] = {0};

    if (places < sizeof(byte_block)) {
        for (size_t at = 0; at < places; at++)
            halves[0] |= (text.data[at] == wanted.first[0]) &
                         (text.data[at + wanted.length - 1] == wanted.last[0]);
        return halves[0];
    }

    byte_block fits = fits_in_block(text.data + places - sizeof fits, wanted);
    for (size_t at = 0; at + sizeof fits < places; at += sizeof fits)
        fits |= fits_in_block(text.data + at, wanted);
    memcpy(halves, &fits, sizeof halves);
    return halves[0] | halves[1];
}

void pfw_regex_screen(const pfw_regex *regex, const pfw_bytes *texts, size_t count, bool *may_match)
{
    needle required = regex->needle;

    for (size_t at = 0; at < count; at++)
        may_match[at] = may_hold(texts[at], required);
}

pfw_status pfw_regex_search(const pfw_regex *regex, pfw_bytes text, pfw_regex_matcher **matcher,
                            bool *is_found, pfw_error *error)
{
    *is_found = false;
    if (!may_hold(text, regex->needle))
        return PFW_OK;
    if (!*matcher)
        *matcher = open_matcher();
    if (!*matcher)
        return pfw_fail_memory(error);

    int result = (regex->has_jit ? pcre2_jit_match : pcre2_match)(
        regex->code, (PCRE2_SPTR)(text.length ? text.data : ""), text.length, 0, 0,
        (*matcher)->data, (*matcher)->limits);

    (*matcher)->pairs = result;
    *is_found = result >= 0;
    if (*is_found || result == PCRE2_ERROR_NOMATCH)
        return PFW_OK;
    if (result == PCRE2_ERROR_NOMEMORY)
        return pfw_fail_memory(error);
    return pfw_fail(error, PFW_USAGE,
                    "a regex takes too many steps on a text of %zu bytes; simplify its repeats, "
                    "as in a+ for (a+)+",
                    text.length);
}

pfw_bytes pfw_regex_first_group(const pfw_regex *regex, const pfw_regex_matcher *matcher,
                                pfw_bytes text)
{
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(matcher->data);
    uint32_t groups = 0;

    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &groups);
    ends += groups ? 2 : 0;
    if (ends[0] == PCRE2_UNSET || (groups && matcher->pairs == 1))
        return (pfw_bytes){0};
    return (pfw_bytes){text.data + ends[0], ends[1] - ends[0]};
}
