/* Finding what a mistyped word may have meant. */
#ifndef PFW_BASE_SUGGEST_H
#define PFW_BASE_SUGGEST_H

#include "base/buffer.h"

enum {
    PFW_MAX_SUGGESTIONS = 3
};

/* The known words nearest to one that was typed: the same but for letter case, then those a few
 * edits away or that contain it. Start with {.typed = word}. It borrows every word. */
typedef struct {
    pfw_bytes typed;
    const char *prefix; /* written before each word; may be NULL */
    size_t count;
    pfw_bytes words[PFW_MAX_SUGGESTIONS]; /* equally near */
    unsigned distance;
} pfw_suggestions;

void pfw_suggestions_offer(pfw_suggestions *suggestions, pfw_bytes known);

/* Appends "; did you mean A or B?", or nothing if no word is near. */
void pfw_suggestions_write(pfw_buffer *out, const pfw_suggestions *suggestions);

/* Finds a word among names, which end in NULL. Otherwise PFW_USAGE:
 * "unknown WHAT 'word'; did you mean A? Choose from A, B, C". */
PFW_MUST_USE pfw_status pfw_choose(const char *what, pfw_bytes word, const char *const *names,
                                   size_t *chosen, pfw_error *error);

/* The length to print of a word that is quoted in a message, for "%.*s". */
int pfw_quoted_length(pfw_bytes word);

#endif
