/* The loops that run over every byte of a trace, in one version for each instruction set. The
 * portable one is the reference. All may read PFW_BUFFER_SLACK bytes past their text. */
#ifndef PFW_TRACE_KERNELS_H
#define PFW_TRACE_KERNELS_H

#include "base/buffer.h"

enum {
    PFW_STEP_BYTES = 64
};

/* Integers in a trace's own fields stay below this, so that sums and differences of two fit. */
#define PFW_INTEGER_LIMIT ((int64_t)1 << 62)

typedef enum {
    PFW_SLOT_INTEGER, /* digits without a leading zero, below PFW_INTEGER_LIMIT */
    PFW_SLOT_TEXT,    /* a string's contents: UTF-8 without escapes or control bytes */
    PFW_SLOT_TOKEN,   /* one or more of the characters of a number */
    PFW_SLOT_NONE,    /* the next step follows at once */
    PFW_SLOT_END,
} pfw_slot_kind;

/* A value whose width is known. The ranges of its step, and of the next, check its bytes. */
typedef struct {
    uint8_t slot; /* PFW_SLOT_INTEGER, PFW_SLOT_TEXT, or PFW_SLOT_NONE */
    uint8_t offset;
    uint8_t width;
    uint16_t target;
} pfw_fixed_value;

/* A pattern is an array of steps: bytes that must each lie in a range, then a slot of any width.
 * A literal byte is a range of one. No slot holds a newline or a NUL. */
typedef struct {
    uint8_t lowest[PFW_STEP_BYTES];
    uint8_t above[PFW_STEP_BYTES]; /* how far above its lowest a byte may be; 255 past length */
    pfw_fixed_value fixed;
    uint16_t length;
    uint16_t slot;
    uint16_t target; /* the index of the slot's value */
} pfw_step;

typedef struct {
    const char *name;
    /* The end of the match at line, or NULL. Each slot sets its value: an integer, or a span. The
     * text must end in a newline or a NUL. */
    const char *(*match)(const pfw_step *steps, const char *line, uint64_t *values);
    /* As memmem, for a needle that is not empty. */
    const char *(*find)(pfw_bytes text, pfw_bytes needle);
    /* Notes the offset after each of the first limit newlines in text[from..]. Returns how many. */
    size_t (*split)(pfw_bytes text, size_t from, uint32_t *line_ends, size_t limit);
} pfw_kernels;

/* The best for this processor, or the one that $PFW_PARSER names. "general" has no match. */
const pfw_kernels *pfw_kernels_choose(void);

/* By name; NULL if this processor lacks it. */
const pfw_kernels *pfw_kernels_named(const char *name);

const pfw_kernels *pfw_kernels_avx2(void);
const pfw_kernels *pfw_kernels_neon(void);

static inline uint64_t pfw_span_pack(const char *line, const char *start, const char *end)
{
    return (uint64_t)(start - line) << 32 | (uint64_t)(end - start);
}

static inline pfw_bytes pfw_span_unpack(const char *line, uint64_t span)
{
    return (pfw_bytes){line + (span >> 32), (uint32_t)span};
}

/* The portable slots, on which vector code falls back for the rare forms. Each returns the end of
 * the slot that starts at at, or NULL. */
const char *pfw_slot_integer(const char *at, uint64_t *value);
const char *pfw_slot_text(const char *at);
const char *pfw_slot_token(const char *at);

/* The value of digits that need no checking. */
static inline uint64_t pfw_digits_value(const char *at, size_t count)
{
    uint64_t value = 0;

    for (size_t digit = 0; digit < count; digit++)
        value = value * 10 + (uint64_t)(at[digit] - '0');
    return value;
}

#endif
