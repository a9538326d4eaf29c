/* The dictionary of one argument in one extent: its distinct texts in order of arrival, in pages
 * that are read when first needed. A bloom filter for each page finds a text's number. */
#ifndef PFW_INDEX_FORMAT_TEXT_PAGES_H
#define PFW_INDEX_FORMAT_TEXT_PAGES_H

#include "base/dictionary.h"
#include "index/format/codec.h"
#include "index/format/piece.h"

enum {
    PFW_PAGE_TEXTS = 1024
};

/* Appends the pages to the extent. Returns the only page, or else the list of them. */
pfw_piece pfw_text_pages_put(pfw_codec *codec, pfw_buffer *extent, const pfw_bytes *texts,
                             size_t count);

/* Ready when zeroed but for the first four members. Once the list is read, any call is safe on any
 * thread. */
typedef struct {
    const pfw_extent *extent;
    pfw_piece piece;
    size_t count;
    pfw_arena *storage; /* for the list */
    struct pfw_text_page *pages;
} pfw_text_pages;

typedef struct pfw_text_page {
    pfw_piece piece;
    pfw_bytes bloom;
    const pfw_bytes *texts; /* NULL until they are read */
    bool is_claimed;        /* for users that share out the reading */
} pfw_text_page;

/* One thread's means of reading pages, whose texts last until it is freed. Empty when zeroed. */
typedef struct {
    pfw_codec codec;
    pfw_buffer plain;
    pfw_arena storage;
} pfw_text_reader;

void pfw_text_reader_free(pfw_text_reader *reader);

/* Reads the list of pages, unless that is done. It must come before the next two. */
PFW_MUST_USE pfw_status pfw_text_pages_list(pfw_text_pages *pages, pfw_error *error);

/* Reads a page, unless that is done. */
PFW_MUST_USE pfw_status pfw_text_pages_load(pfw_text_pages *pages, pfw_text_reader *reader,
                                            size_t page, pfw_error *error);

/* Sets the number of a text, or PFW_NO_ID. */
PFW_MUST_USE pfw_status pfw_text_pages_find(pfw_text_pages *pages, pfw_text_reader *reader,
                                            pfw_bytes text, uint32_t *number, pfw_error *error);

/* A page's texts, or NULL if it is not read. Always safe on any thread. */
static inline const pfw_bytes *pfw_text_pages_peek(const pfw_text_pages *pages, size_t page)
{
    const pfw_text_page *list = __atomic_load_n(&pages->pages, __ATOMIC_ACQUIRE);

    return list ? __atomic_load_n(&list[page].texts, __ATOMIC_ACQUIRE) : NULL;
}

#endif
