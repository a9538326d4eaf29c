#include "index/format/file_table.h"

/* Sets each declared reference's place, plus 1. False if memory is short. */
static bool find_places(const pfw_dictionary *references, pfw_bytes declared_hashes,
                        uint32_t *places)
{
    pfw_buffer reference = {0};
    uint32_t id = PFW_NO_ID;
    uint32_t place = 0;

    pfw_buffer_add_byte(&reference, PFW_REFERENCE_HASH);
    for (pfw_wire in = pfw_wire_over(declared_hashes); in.left && !reference.failed; place++) {
        reference.length = 1;
        pfw_buffer_add(&reference, pfw_get_string(&in));

        /* Files are mostly used in the order of their declarations. */
        pfw_bytes wanted = pfw_buffer_bytes(&reference);
        if (++id >= references->keys.count || !pfw_bytes_equal(references->keys.items[id], wanted))
            id = pfw_dictionary_find(references, wanted);
        if (id != PFW_NO_ID && !places[id])
            places[id] = place + 1;
    }

    bool is_done = !reference.failed;
    pfw_buffer_free(&reference);
    return is_done;
}

void pfw_file_table_put(pfw_buffer *out, const pfw_dictionary *references,
                        pfw_bytes declared_hashes)
{
    uint32_t *places = calloc(references->keys.count + 1, sizeof *places);
    int64_t last = 0;

    out->failed |= !places || !find_places(references, declared_hashes, places);
    for (size_t id = 0; places && id < references->keys.count; id++) {
        pfw_put_string(out, places[id] ? PFW_LITERAL("") : references->keys.items[id]);
        if (places[id]) {
            pfw_put_signed(out, places[id] - last - 1);
            last = places[id];
        }
    }
    free(places);
}

pfw_status pfw_file_table_read(pfw_file_table *table, const pfw_head *head, pfw_codec *codec,
                               pfw_error *error)
{
    table->extent = head->extent;
    table->declared.count = table->next_place = 0;
    PFW_TRY(pfw_head_table(head, PFW_TABLE_FILES, codec, &table->tables[0], error));
    table->rest = pfw_wire_over(pfw_buffer_bytes(&table->tables[0]));
    if (!table->rest.left)
        return PFW_OK;

    PFW_TRY(pfw_head_table(head, PFW_TABLE_DECLARED_HASHES, codec, &table->tables[1], error));
    for (pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&table->tables[1])); in.left;) {
        if (!PFW_PUSH(table->declared, pfw_get_string(&in)))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

void pfw_file_table_free(pfw_file_table *table)
{
    free(table->declared.items);
    pfw_buffer_free(&table->tables[0]);
    pfw_buffer_free(&table->tables[1]);
}

pfw_status pfw_file_table_next(pfw_file_table *table, char *mark, pfw_bytes *text, pfw_error *error)
{
    pfw_bytes reference = pfw_get_string(&table->rest);

    if (reference.length) {
        *mark = reference.data[0];
        *text = pfw_bytes_after(reference, 1);
        return PFW_OK;
    }

    uint64_t place = table->next_place + (uint64_t)pfw_get_signed(&table->rest);
    if (table->rest.failed || place >= table->declared.count)
        return pfw_fail_extent(error, table->extent, "file table");
    table->next_place = place + 1;
    *mark = PFW_REFERENCE_HASH;
    *text = table->declared.items[place];
    return PFW_OK;
}
