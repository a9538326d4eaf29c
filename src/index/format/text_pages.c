#include "index/format/text_pages.h"

#include "base/hash.h"
#include "sketch/bloom.h"

static size_t page_count_for(size_t count)
{
    return (count + PFW_PAGE_TEXTS - 1) / PFW_PAGE_TEXTS;
}

static size_t texts_in_page(size_t count, size_t page)
{
    return PFW_MIN(count - page * PFW_PAGE_TEXTS, (size_t)PFW_PAGE_TEXTS);
}

static pfw_piece put_page(pfw_codec *codec, pfw_buffer *extent, const pfw_bytes *texts,
                          size_t count, pfw_buffer *scratch)
{
    size_t start = extent->length;

    scratch->length = 0;
    for (size_t at = 0; at < count; at++)
        pfw_put_string(scratch, texts[at]);
    pfw_codec_put_bytes(codec, extent, pfw_buffer_bytes(scratch), PFW_PACK_REPEATS);
    return pfw_piece_since(extent, start);
}

static void put_bloom(pfw_buffer *out, const pfw_bytes *texts, size_t count, pfw_buffer *scratch)
{
    uint64_t hashes[PFW_PAGE_TEXTS];

    for (size_t at = 0; at < count; at++)
        hashes[at] = pfw_hash(texts[at], 0);
    scratch->length = 0;
    pfw_bloom_write(scratch, hashes, count);
    pfw_put_string(out, pfw_buffer_bytes(scratch));
}

pfw_piece pfw_text_pages_put(pfw_codec *codec, pfw_buffer *extent, const pfw_bytes *texts,
                             size_t count)
{
    size_t page_count = page_count_for(count);
    pfw_buffer list = {0};
    pfw_buffer scratch = {0};
    pfw_piece piece = {0};

    for (size_t page = 0; page < page_count; page++) {
        const pfw_bytes *first = texts + page * PFW_PAGE_TEXTS;

        piece = put_page(codec, extent, first, texts_in_page(count, page), &scratch);
        if (page_count > 1) {
            pfw_piece_put(&list, piece);
            put_bloom(&list, first, texts_in_page(count, page), &scratch);
        }
    }
    if (page_count > 1)
        piece = pfw_piece_add(extent, pfw_buffer_bytes(&list));

    extent->failed |= list.failed || scratch.failed;
    pfw_buffer_free(&list);
    pfw_buffer_free(&scratch);
    return piece;
}

static pfw_status read_list(pfw_text_pages *pages, pfw_text_page *list, pfw_buffer *stored,
                            pfw_error *error)
{
    PFW_TRY(pfw_piece_read(pages->extent, pages->piece, stored, error));

    const char *copy = pfw_arena_copy(pages->storage, pfw_buffer_bytes(stored));
    pfw_wire in = pfw_wire_over((pfw_bytes){copy, stored->length});
    if (!copy)
        return pfw_fail_memory(error);
    for (size_t page = 0; page < page_count_for(pages->count); page++) {
        list[page].piece = pfw_piece_get(&in);
        list[page].bloom = pfw_get_string(&in);
    }
    return in.failed ? pfw_fail_extent(error, pages->extent, "list of texts") : PFW_OK;
}

pfw_status pfw_text_pages_list(pfw_text_pages *pages, pfw_error *error)
{
    size_t page_count = page_count_for(pages->count);
    pfw_buffer stored = {0};

    if (pages->pages)
        return PFW_OK;

    pfw_text_page *list = pfw_arena_array(pages->storage, page_count + 1, sizeof *list);
    if (!list)
        return pfw_fail_memory(error);
    list[0].piece = pages->piece;

    pfw_status status = page_count > 1 ? read_list(pages, list, &stored, error) : PFW_OK;
    if (status == PFW_OK)
        __atomic_store_n(&pages->pages, list, __ATOMIC_RELEASE);
    pfw_buffer_free(&stored);
    return status;
}

void pfw_text_reader_free(pfw_text_reader *reader)
{
    pfw_codec_free(&reader->codec);
    pfw_buffer_free(&reader->plain);
    pfw_arena_free(&reader->storage);
}

static pfw_status split_page(pfw_text_pages *pages, size_t page, pfw_text_reader *reader)
{
    size_t count = texts_in_page(pages->count, page);
    pfw_bytes *texts = pfw_arena_room(&reader->storage, count, sizeof *texts);
    const char *copy = pfw_arena_copy(&reader->storage, pfw_buffer_bytes(&reader->plain));
    pfw_wire in = pfw_wire_over((pfw_bytes){copy, reader->plain.length});

    if (!texts || !copy)
        return PFW_NO_MEMORY;
    for (size_t at = 0; at < count; at++)
        texts[at] = pfw_get_string(&in);
    if (in.failed)
        return PFW_DAMAGED;
    __atomic_store_n(&pages->pages[page].texts, texts, __ATOMIC_RELEASE);
    return PFW_OK;
}

pfw_status pfw_text_pages_load(pfw_text_pages *pages, pfw_text_reader *reader, size_t page,
                               pfw_error *error)
{
    if (pfw_text_pages_peek(pages, page))
        return PFW_OK;

    PFW_TRY(pfw_codec_read(&reader->codec, pages->extent, pages->pages[page].piece, &reader->plain,
                           error));
    return pfw_extent_explain(pages->extent, split_page(pages, page, reader), "page of texts",
                              error);
}

pfw_status pfw_text_pages_find(pfw_text_pages *pages, pfw_text_reader *reader, pfw_bytes text,
                               uint32_t *number, pfw_error *error)
{
    uint64_t hash = pfw_hash(text, 0);

    *number = PFW_NO_ID;
    for (size_t page = 0; page < page_count_for(pages->count) && *number == PFW_NO_ID; page++) {
        if (!pfw_bloom_may_hold(pages->pages[page].bloom, hash))
            continue;
        PFW_TRY(pfw_text_pages_load(pages, reader, page, error));

        const pfw_bytes *texts = pfw_text_pages_peek(pages, page);
        for (size_t at = 0; at < texts_in_page(pages->count, page); at++) {
            if (pfw_bytes_equal(texts[at], text))
                *number = (uint32_t)(page * PFW_PAGE_TEXTS + at);
        }
    }
    return PFW_OK;
}
