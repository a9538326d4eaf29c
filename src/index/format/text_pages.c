#include "index/format/text_pages.h"

#include "base/hash.h"
#include "sketch/bloom.h"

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
    size_t page_count = pfw_page_count_for(count);
    pfw_buffer list = {0};
    pfw_buffer scratch = {0};
    pfw_piece piece = {0};

    for (size_t page = 0; page < page_count; page++) {
        const pfw_bytes *first = texts + page * PFW_PAGE_TEXTS;

        piece = put_page(codec, extent, first, pfw_texts_in_page(count, page), &scratch);
        if (page_count > 1) {
            pfw_piece_put(&list, piece);
            put_bloom(&list, first, pfw_texts_in_page(count, page), &scratch);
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
    for (size_t page = 0; page < pfw_page_count_for(pages->count); page++) {
        list[page].piece = pfw_piece_get(&in);
        list[page].bloom = pfw_get_string(&in);
    }
    return in.failed ? pfw_fail_extent(error, pages->extent, "list of texts") : PFW_OK;
}

pfw_status pfw_text_pages_list(pfw_text_pages *pages, pfw_error *error)
{
    size_t page_count = pfw_page_count_for(pages->count);
    pfw_buffer stored = {0};

    if (pages->pages)
        return PFW_OK;

    pfw_text_page *list = pfw_arena_array(pages->storage, page_count + 1, sizeof *list);
    if (!list)
        return pfw_fail_memory(error);
    list[0].piece = pages->piece;

    pfw_status status = page_count > 1 ? read_list(pages, list, &stored, error) : PFW_OK;
    if (status == PFW_OK)
        pages->pages = list;
    pfw_buffer_free(&stored);
    return status;
}

pfw_status pfw_text_pages_read(const pfw_text_pages *pages, size_t page, pfw_codec *codec,
                               pfw_buffer *bytes, uint32_t *starts, pfw_error *error)
{
    PFW_TRY(pfw_codec_read(codec, pages->extent, pages->pages[page].piece, SIZE_MAX, bytes, error));

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(bytes));
    for (size_t at = 0, count = pfw_texts_in_page(pages->count, page); at < count; at++) {
        starts[at] = (uint32_t)(bytes->length - in.left);
        pfw_get_string(&in);
    }
    return in.failed ? pfw_fail_extent(error, pages->extent, "page of texts") : PFW_OK;
}
