#include "model/declarations.h"

#include "index/format/head.h"

enum {
    LONGEST_JOINED = 1 << 20, /* of the names of one hash */
    BYTES_A_DECLARATION = 64,
};

void pfw_declarations_free(pfw_declarations *table)
{
    pfw_dictionary_free(&table->hashes);
    free(table->names.items);
    pfw_arena_free(&table->storage);
    pfw_buffer_free(&table->first_tables[0]);
    pfw_buffer_free(&table->first_tables[1]);
    *table = (pfw_declarations){0};
}

size_t pfw_declarations_bytes(const pfw_declarations *table)
{
    return table->storage.total_bytes + table->first_tables[0].capacity +
           table->first_tables[1].capacity + table->names.count * BYTES_A_DECLARATION;
}

bool pfw_names_next(pfw_bytes *rest, pfw_bytes *name)
{
    pfw_bytes separator = PFW_LITERAL(PFW_NAME_SEPARATOR);

    if (!rest->data)
        return false;

    const char *end = memmem(rest->data, rest->length, separator.data, separator.length);
    *name = (pfw_bytes){rest->data, end ? (size_t)(end - rest->data) : rest->length};
    *rest = end ? pfw_bytes_after(*rest, name->length + separator.length) : (pfw_bytes){0};
    return true;
}

/* Names stay sorted, so that the same collision reads the same in every trace. */
static bool join(pfw_declarations *table, pfw_bytes *joined, pfw_bytes name)
{
    pfw_bytes separator = PFW_LITERAL(PFW_NAME_SEPARATOR);
    pfw_bytes known;
    size_t before = 0; /* the bytes of the smaller names, each with a separator */

    if (pfw_bytes_equal(*joined, name) || joined->length > LONGEST_JOINED)
        return true;
    for (pfw_bytes rest = *joined; pfw_names_next(&rest, &known);) {
        int order = pfw_bytes_compare(known, name);

        if (order == 0)
            return true;
        if (order < 0)
            before += known.length + separator.length;
    }

    size_t length = joined->length + separator.length + name.length;
    char *text = pfw_arena_room(&table->storage, length + separator.length, 1);
    if (!text)
        return false;

    /* Make "A | B | ", then open a gap in it. The last separator is not kept. */
    size_t gap = name.length + separator.length;
    memcpy(mempcpy(text, joined->data, joined->length), separator.data, separator.length);
    memmove(text + before + gap, text + before, joined->length + separator.length - before);
    memcpy(mempcpy(text + before, name.data, name.length), separator.data, separator.length);
    *joined = (pfw_bytes){text, length};
    return true;
}

static bool declare(pfw_declarations *table, pfw_bytes hash, pfw_bytes name)
{
    uint32_t id = pfw_dictionary_add(&table->hashes, hash);

    if (id == PFW_NO_ID || !PFW_EXTEND(table->names, (size_t)id + 1))
        return false;

    pfw_bytes *known = &table->names.items[id];
    if (known->data)
        return pfw_name_is_settled(hash, *known) || join(table, known, name);
    *known = name;
    if (!table->hashes.borrows)
        known->data = pfw_arena_copy(&table->storage, name);
    return known->data;
}

static bool declare_all(pfw_declarations *table, const pfw_buffer *stored)
{
    pfw_wire hashes = pfw_wire_over(pfw_buffer_bytes(&stored[0]));
    pfw_wire names = pfw_wire_over(pfw_buffer_bytes(&stored[1]));
    size_t count = 0;

    for (pfw_wire ahead = hashes; ahead.left; count++)
        pfw_get_string(&ahead);
    if (!pfw_dictionary_reserve(&table->hashes, count) || !PFW_EXTEND(table->names, count))
        return false;

    while (hashes.left) {
        pfw_bytes hash = pfw_get_string(&hashes);
        pfw_bytes name = pfw_get_string(&names);

        if (name.length && !declare(table, hash, name))
            return false;
    }
    return true;
}

static pfw_status read_extent(pfw_declarations *table, const pfw_extent *extent, pfw_error *error)
{
    pfw_head head = {0};
    pfw_codec codec = {0};
    pfw_buffer later_tables[2] = {0};
    pfw_status status = pfw_head_read(&head, extent, error);

    table->hashes.borrows = !table->hashes.keys.count;
    pfw_buffer *stored = table->hashes.borrows ? table->first_tables : later_tables;
    if (status == PFW_OK)
        status = pfw_head_table(&head, PFW_TABLE_DECLARED_HASHES, &codec, &stored[0], error);
    if (status == PFW_OK)
        status = pfw_head_table(&head, PFW_TABLE_DECLARED_NAMES, &codec, &stored[1], error);
    if (status == PFW_OK && !declare_all(table, stored))
        status = pfw_fail_memory(error);

    pfw_head_free(&head);
    pfw_codec_free(&codec);
    pfw_buffer_free(&later_tables[0]);
    pfw_buffer_free(&later_tables[1]);
    return status;
}

pfw_status pfw_declarations_find(pfw_declarations *table, const pfw_trace_record *trace,
                                 pfw_bytes hash, pfw_bytes *name, pfw_error *error)
{
    for (;; table->extents_read++) {
        uint32_t id = pfw_dictionary_find(&table->hashes, hash);

        *name = id < table->names.count ? table->names.items[id] : (pfw_bytes){0};
        if (table->extents_read == trace->extent_count || pfw_name_is_settled(hash, *name))
            return PFW_OK;
        PFW_TRY(read_extent(table, &trace->extents[table->extents_read], error));
    }
}
