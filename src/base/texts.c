#include "base/texts.h"

#include <pthread.h>

#include "base/dictionary.h"

/* Readers take no lock, so the table from number to text is paged and never moves. Each page is
 * twice the size of the one before. */
enum {
    FIRST_PAGE_BITS = 8,
    PAGE_COUNT = 33 - FIRST_PAGE_BITS
};

enum {
    TEXTS_AT_ONCE = 256
};

struct pfw_texts {
    pfw_bytes *pages[PAGE_COUNT];
    pthread_mutex_t lock;
    pfw_dictionary dictionary;
};

static unsigned page_of(size_t number, size_t *offset)
{
    uint64_t shifted = number + (1U << FIRST_PAGE_BITS);
    unsigned top_bit = 63 - (unsigned)__builtin_clzll(shifted);

    *offset = shifted - ((uint64_t)1 << top_bit);
    return top_bit - FIRST_PAGE_BITS;
}

pfw_texts *pfw_texts_open(void)
{
    pfw_texts *texts = calloc(1, sizeof *texts);

    if (texts)
        pthread_mutex_init(&texts->lock, NULL);
    return texts;
}

void pfw_texts_close(pfw_texts *texts)
{
    if (!texts)
        return;
    for (unsigned page = 0; page < PAGE_COUNT; page++)
        free(texts->pages[page]);
    pfw_dictionary_free(&texts->dictionary);
    pthread_mutex_destroy(&texts->lock);
    free(texts);
}

/* Pages for count texts in all. */
static bool reserve_pages(pfw_texts *texts, size_t count)
{
    size_t offset;

    for (unsigned page = 0, last = page_of(count, &offset); page <= last; page++) {
        if (!texts->pages[page])
            texts->pages[page] = malloc(sizeof(pfw_bytes) << (page + FIRST_PAGE_BITS));
        if (!texts->pages[page])
            return false;
    }
    return true;
}

static bool add_locked(pfw_texts *texts, const pfw_bytes *items, size_t count, pfw_cell *cells)
{
    uint32_t numbers[TEXTS_AT_ONCE];
    size_t known = texts->dictionary.keys.count;
    bool added = reserve_pages(texts, known + count) &&
                 pfw_dictionary_add_many(&texts->dictionary, items, count, numbers);

    for (; known < texts->dictionary.keys.count; known++) {
        size_t offset;
        unsigned page = page_of(known, &offset);

        texts->pages[page][offset] = texts->dictionary.keys.items[known];
    }
    for (size_t at = 0; added && at < count; at++)
        cells[at] = PFW_FIRST_TEXT + numbers[at];
    return added;
}

bool pfw_texts_add_many(pfw_texts *texts, const pfw_bytes *items, size_t count, pfw_cell *cells)
{
    pthread_mutex_lock(&texts->lock);
    bool added = pfw_dictionary_reserve(&texts->dictionary, count);
    for (size_t at = 0; added && at < count; at += TEXTS_AT_ONCE)
        added =
            add_locked(texts, items + at, PFW_MIN(count - at, (size_t)TEXTS_AT_ONCE), cells + at);
    pthread_mutex_unlock(&texts->lock);
    return added;
}

pfw_cell pfw_texts_add(pfw_texts *texts, pfw_bytes text)
{
    pfw_cell cell;

    return pfw_texts_add_many(texts, &text, 1, &cell) ? cell : PFW_MISSING;
}

pfw_bytes pfw_texts_get(const pfw_texts *texts, pfw_cell cell)
{
    size_t offset;
    unsigned page = page_of(pfw_text_number(cell), &offset);

    return texts->pages[page][offset];
}
