#include "index/paths/declarations.h"

enum {
    LONGEST_JOINED = 1 << 20, /* of the names of one hash */
    BYTES_A_DECLARATION = 64,
    /* A process declares its host and its command first. So where the stored hashes are many, the
     * start of both tables is tried alone. */
    MANY_HASHES_BYTES = 16 << 10,
    START_BYTES = 4 << 10,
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

        if (name.length && !hashes.failed && !declare(table, hash, name))
            return false;
    }
    return true;
}

static pfw_status read_tables(pfw_declarations *table, pfw_declaration_reader *reader,
                              const pfw_extent *extent, pfw_error *error)
{
    const pfw_head *head = &reader->head;

    PFW_TRY(pfw_head_read(&reader->head, extent, error));

    bool is_empty = !table->hashes.keys.count;
    bool reads_start = !table->has_read_start && !table->extents_read &&
                       head->tables[PFW_TABLE_DECLARED_HASHES].length >= MANY_HASHES_BYTES;
    table->has_read_start = reads_start;
    table->hashes.borrows = is_empty && !reads_start;

    pfw_buffer *stored = table->hashes.borrows ? table->first_tables : reader->tables;
    for (size_t at = 0; at < 2; at++) {
        pfw_piece piece = head->tables[at ? PFW_TABLE_DECLARED_NAMES : PFW_TABLE_DECLARED_HASHES];

        PFW_TRY(pfw_codec_read(&reader->codec, extent, piece, reads_start ? START_BYTES : SIZE_MAX,
                               &stored[at], error));
    }
    if (!declare_all(table, stored))
        return pfw_fail_memory(error);
    table->extents_read += !reads_start;
    return PFW_OK;
}

static pfw_status read_on(pfw_declarations *table, const pfw_extent *extent, pfw_error *error)
{
    pfw_declaration_reader reader = {0};
    pfw_status status = read_tables(table, &reader, extent, error);

    pfw_declaration_reader_free(&reader);
    return status;
}

pfw_status pfw_declarations_find(pfw_declarations *table, const pfw_trace_record *trace,
                                 pfw_bytes hash, pfw_bytes *name, pfw_error *error)
{
    for (;;) {
        uint32_t id = pfw_dictionary_find(&table->hashes, hash);

        *name = id < table->names.count ? table->names.items[id] : (pfw_bytes){0};
        if (table->extents_read == trace->extent_count || pfw_name_is_settled(hash, *name))
            return PFW_OK;
        PFW_TRY(read_on(table, &trace->extents[table->extents_read], error));
    }
}

void pfw_declaration_reader_free(pfw_declaration_reader *reader)
{
    pfw_head_free(&reader->head);
    pfw_codec_free(&reader->codec);
    pfw_buffer_free(&reader->tables[0]);
    pfw_buffer_free(&reader->tables[1]);
}

uint32_t pfw_declarations_want(pfw_declarations *table, pfw_bytes hash)
{
    uint32_t id = pfw_dictionary_add(&table->hashes, hash);

    if (id != table->names.count)
        return id;
    table->unsettled++;
    return PFW_PUSH(table->names, (pfw_bytes){0}) ? id : PFW_NO_ID;
}

void pfw_declarations_forget(pfw_declarations *table)
{
    pfw_dictionary_clear(&table->hashes);
    table->names.count = table->unsettled = 0;
}

/* False if memory is short. */
static bool name_wanted(pfw_declarations *table, pfw_bytes *known, pfw_bytes hash, pfw_bytes name)
{
    if (known->data)
        return join(table, known, name);
    *known = (pfw_bytes){pfw_arena_copy(&table->storage, name), name.length};
    table->unsettled -= pfw_name_is_settled(hash, *known);
    return known->data;
}

/* Files are mostly used in the order of their declarations, which spares the hash table. */
static uint32_t find_wanted(const pfw_declarations *table, pfw_bytes hash, uint32_t likely)
{
    if (likely < table->names.count && pfw_bytes_equal(table->hashes.keys.items[likely], hash))
        return likely;
    return pfw_dictionary_find(&table->hashes, hash);
}

pfw_status pfw_declarations_fill(pfw_declarations *table, pfw_declaration_reader *reader,
                                 const pfw_extent *extent, pfw_error *error)
{
    pfw_wire names = {0}; /* read only once one is needed */
    size_t names_passed = 0;
    uint32_t id = PFW_NO_ID;

    if (reader->head.extent != extent)
        PFW_TRY(pfw_head_read(&reader->head, extent, error));
    PFW_TRY(pfw_head_table(&reader->head, PFW_TABLE_DECLARED_HASHES, &reader->codec,
                           &reader->tables[0], error));

    pfw_wire hashes = pfw_wire_over(pfw_buffer_bytes(&reader->tables[0]));
    for (size_t at = 0; hashes.left && table->unsettled; at++) {
        pfw_bytes hash = pfw_get_string(&hashes);
        pfw_bytes name = {0};

        id = find_wanted(table, hash, id + 1);
        if (id == PFW_NO_ID || pfw_name_is_settled(hash, table->names.items[id]))
            continue;
        if (!names_passed) {
            PFW_TRY(pfw_head_table(&reader->head, PFW_TABLE_DECLARED_NAMES, &reader->codec,
                                   &reader->tables[1], error));
            names = pfw_wire_over(pfw_buffer_bytes(&reader->tables[1]));
        }
        for (; names_passed <= at; names_passed++)
            name = pfw_get_string(&names);
        if (name.length && !name_wanted(table, &table->names.items[id], hash, name))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

/* Sizes in steps of four leave most runs, and all small ones, in their own order. */
static uint64_t size_class(const pfw_trace_record *record)
{
    enum {
        LEAST_SIZE_BITS = 22
    };
    uint64_t text_bytes = 0;

    for (size_t at = 0; at < record->extent_count; at++)
        text_bytes += record->extents[at].text_bytes;
    return (uint64_t)(63 - __builtin_clzll(text_bytes >> LEAST_SIZE_BITS | 1)) / 2;
}

/* From the smallest traces up, since parents tend to be small. */
size_t *pfw_declarations_search_order(pfw_trace_list traces, size_t trace, size_t *count)
{
    const pfw_trace_folder *folder = traces.items[trace].folder;
    size_t first = trace;
    size_t end = trace;

    while (first && traces.items[first - 1].folder == folder)
        first--;
    while (end < traces.count && traces.items[end].folder == folder)
        end++;

    size_t *order = calloc(end - first + 1, sizeof *order);
    *count = 0;
    for (uint64_t size = 0; order && *count < end - first; size++) {
        for (size_t at = first; at < end; at++) {
            if (size_class(traces.items[at].record) == size)
                order[(*count)++] = at;
        }
    }
    return order;
}
