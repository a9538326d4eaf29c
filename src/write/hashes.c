#include "write/hashes.h"

#include "model/metadata.h"

enum {
    MAX_REMEMBERED = 1 << 15
};

static pfw_status look_up(const pfw_hash_names *names, pfw_cell trace, pfw_bytes hash,
                          pfw_named_hash *entry, pfw_error *error)
{
    pfw_bytes reference_name;

    PFW_TRY(pfw_run_hash_name(names->run, trace, hash, &entry->name, error));
    if (!entry->name.length || trace == names->reference_trace)
        return PFW_OK;

    PFW_TRY(pfw_run_hash_name(names->run, names->reference_trace, hash, &reference_name, error));
    entry->clashes = !pfw_bytes_equal(entry->name, reference_name);
    return PFW_OK;
}

pfw_status pfw_hash_names_find(pfw_hash_names *names, pfw_cell trace, pfw_bytes hash,
                               pfw_named_hash **found, pfw_error *error)
{
    pfw_named_hash entry = {0};
    uint32_t id;

    names->key.length = 0;
    pfw_buffer_add(&names->key, (pfw_bytes){(const char *)&trace, sizeof trace});
    pfw_buffer_add(&names->key, hash);
    PFW_TRY(pfw_buffer_status(&names->key, error));

    id = pfw_dictionary_find(&names->keys, pfw_buffer_bytes(&names->key));
    if (id == PFW_NO_ID) {
        PFW_TRY(look_up(names, trace, hash, &entry, error));
        if (names->entries.count == MAX_REMEMBERED) {
            pfw_dictionary_clear(&names->keys);
            names->entries.count = 0;
        }
        if (!PFW_PUSH(names->entries, entry) ||
            (id = pfw_dictionary_add(&names->keys, pfw_buffer_bytes(&names->key))) == PFW_NO_ID)
            return pfw_fail_memory(error);
    }
    *found = &names->entries.items[id];
    return PFW_OK;
}

void pfw_hash_names_free(pfw_hash_names *names)
{
    pfw_dictionary_free(&names->keys);
    free(names->entries.items);
    pfw_buffer_free(&names->key);
}
