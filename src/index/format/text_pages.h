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

/* Ready when zeroed but for the first four members. */
typedef struct {
    const pfw_extent *extent;
    pfw_piece piece;
    size_t count;
    pfw_arena *storage; /* for the list */
    struct pfw_text_page *pages;
} pfw_text_pages;

typedef struct pfw_text_page {
    pfw_piece piece;
    pfw_bytes bloom; /* of pfw_hash with seed 0 */
} pfw_text_page;

static inline size_t pfw_page_count_for(size_t text_count)
{
    return (text_count + PFW_PAGE_TEXTS - 1) / PFW_PAGE_TEXTS;
}

static inline size_t pfw_texts_in_page(size_t text_count, size_t page)
{
    return PFW_MIN(text_count - page * PFW_PAGE_TEXTS, (size_t)PFW_PAGE_TEXTS);
}

/* Reads the list of pages, unless that is done. */
PFW_MUST_USE pfw_status pfw_text_pages_list(pfw_text_pages *pages, pfw_error *error);

/* Reads a listed page, and sets where each of its texts starts in bytes. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_text_pages_read(const pfw_text_pages *pages, size_t page,
                                            pfw_codec *codec, pfw_buffer *bytes, uint32_t *starts,
                                            pfw_error *error);

static inline pfw_bytes pfw_page_text(const pfw_buffer *bytes, uint32_t start)
{
    pfw_wire in = pfw_wire_over((pfw_bytes){bytes->data + start, bytes->length - start});
    size_t length = pfw_get_unsigned(&in);

    return (pfw_bytes){(const char *)in.at, length};
}

#endif
