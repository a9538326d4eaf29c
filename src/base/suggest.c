#include "base/suggest.h"

#include <limits.h>

#include "base/c_locale.h"

enum {
    MAX_EDITED_LENGTH = 64, /* longer words are only searched for */
    MAX_QUOTED_LENGTH = 200,
    LEAST_PART_LENGTH = 3,

    /* Distances. One slip of a finger is likelier than a part, and a part likelier than two. */
    PER_EDIT = 2,
    CONTAINED = 3,
    FAR = INT_MAX
};

static bool same_letter(char a, char b)
{
    return pfw_ascii_lower(a) == pfw_ascii_lower(b);
}

static bool contains(pfw_bytes whole, pfw_bytes part)
{
    for (size_t start = 0; start + part.length <= whole.length; start++) {
        size_t matched = 0;

        while (matched < part.length &&
               same_letter(whole.data[start + matched], part.data[matched]))
            matched++;
        if (matched == part.length)
            return true;
    }
    return false;
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t count_edits(pfw_bytes a, pfw_bytes b)
{
    size_t rows[3][MAX_EDITED_LENGTH + 1] = {0};

    for (size_t j = 0; j <= b.length; j++)
        rows[0][j] = j;

    for (size_t i = 1; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];

        row[0] = i;
        for (size_t j = 1; j <= b.length; j++) {
            size_t best = above[j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]);

            best = PFW_MIN(best, PFW_MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1]))
                best = PFW_MIN(best, rows[(i + 1) % 3][j - 2] + 1);
            row[j] = best;
        }
    }
    return rows[a.length % 3][b.length];
}

static unsigned distance_between(pfw_bytes typed, pfw_bytes known)
{
    size_t longer = PFW_MAX(typed.length, known.length);
    size_t shorter = PFW_MIN(typed.length, known.length);
    size_t allowed = longer < 3 ? 0 : longer < 6 ? 1 : 2;
    unsigned distance = FAR;

    if (longer <= MAX_EDITED_LENGTH && longer - shorter <= allowed) {
        size_t edits = count_edits(typed, known);

        if (edits <= allowed)
            distance = (unsigned)edits * PER_EDIT;
    }
    if (distance > CONTAINED && shorter >= LEAST_PART_LENGTH &&
        (contains(known, typed) || contains((pfw_bytes){typed.data, shorter}, known)))
        distance = CONTAINED;
    return distance;
}

void pfw_suggestions_offer(pfw_suggestions *suggestions, pfw_bytes known)
{
    unsigned distance = distance_between(suggestions->typed, known);

    if (distance == FAR || (suggestions->count && distance > suggestions->distance))
        return;
    if (distance < suggestions->distance)
        suggestions->count = 0;
    suggestions->distance = distance;
    for (size_t at = 0; at < suggestions->count; at++) {
        if (pfw_bytes_equal(suggestions->words[at], known))
            return;
    }
    if (suggestions->count < PFW_MAX_SUGGESTIONS)
        suggestions->words[suggestions->count++] = known;
}

void pfw_suggestions_write(pfw_buffer *out, const pfw_suggestions *suggestions)
{
    const char *prefix = suggestions->prefix ? suggestions->prefix : "";

    for (size_t i = 0; i < suggestions->count; i++) {
        pfw_bytes word = suggestions->words[i];
        bool is_last = i + 1 == suggestions->count;

        pfw_buffer_add_text(out, i == 0 ? "; did you mean " : is_last ? " or " : ", ");
        pfw_buffer_format(out, "%s%.*s%s", prefix, pfw_quoted_length(word), word.data,
                          is_last ? "?" : "");
    }
}

static pfw_status refuse(const char *what, pfw_bytes word, const char *const *names,
                         pfw_error *error)
{
    pfw_suggestions suggestions = {.typed = word};
    pfw_buffer advice = {0};

    for (size_t i = 0; names[i]; i++)
        pfw_suggestions_offer(&suggestions, pfw_bytes_of(names[i]));
    pfw_suggestions_write(&advice, &suggestions);
    pfw_buffer_add_text(&advice, suggestions.count ? " Choose from " : "; choose from ");
    for (size_t i = 0; names[i]; i++)
        pfw_buffer_format(&advice, "%s%s", i ? ", " : "", names[i]);

    const char *text = pfw_buffer_string(&advice);

    pfw_error_format(error, "unknown %s '%.*s'%s", what, pfw_quoted_length(word), word.data,
                     text ? text : "");
    pfw_buffer_free(&advice);
    return PFW_USAGE;
}

pfw_status pfw_choose(const char *what, pfw_bytes word, const char *const *names, size_t *chosen,
                      pfw_error *error)
{
    for (size_t i = 0; names[i]; i++) {
        if (pfw_bytes_is(word, names[i])) {
            *chosen = i;
            return PFW_OK;
        }
    }
    return refuse(what, word, names, error);
}

int pfw_quoted_length(pfw_bytes word)
{
    return (int)PFW_MIN(word.length, (size_t)MAX_QUOTED_LENGTH);
}
