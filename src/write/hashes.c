#include "write/hashes.h"

#include "model/metadata.h"
#include "model/run.h"
#include "scan/run_paths.h"
#include "trace/members.h"

enum {
    MAX_REMEMBERED = 1 << 15,
    /* A wide hash is of its name, so it has a second only where traces were edited, as in a copy of
     * a folder with other paths. Looking for that keeps all of a folder's declarations in memory,
     * so past this many paths a folder is taken to agree with itself, as the index takes it. */
    MOST_PATHS_COMPARED = 1 << 15,
};

/* Whether these very bytes of the line gave the event its file. */
static bool is_file_of_event(pfw_hash_names *names, const pfw_hash_source *source, pfw_bytes hash)
{
    pfw_buffer scratch = {0};
    pfw_members members;

    if (!pfw_cell_is_text(source->file) || memchr(hash.data, '\\', hash.length) ||
        pfw_json_scan(&names->json, source->line) != PFW_JSON_SCANNED)
        return false;
    pfw_members_find(&members, &names->json, &scratch);
    pfw_buffer_free(&scratch);
    return members.file == PFW_MEMBER_FHASH &&
           members.nodes[PFW_MEMBER_FHASH]->value.data == hash.data;
}

static pfw_status find_name(pfw_hash_names *names, const pfw_hash_source *source, pfw_bytes hash,
                            pfw_bytes *name, pfw_error *error)
{
    pfw_bytes path;

    if (!is_file_of_event(names, source, hash))
        return pfw_run_hash_name(names->run, source->trace, hash, name, error);
    PFW_TRY(source->files->fetch(source->files, &source->file, 1, &path, &names->storage, error));

    bool is_unnamed = path.length && path.data[0] == PFW_REFERENCE_HASH &&
                      pfw_bytes_equal(pfw_bytes_after(path, 1), hash);
    /* Another list than the run's may give bytes that last only for this batch. */
    name->length = is_unnamed ? 0 : path.length;
    name->data = pfw_arena_copy(&names->storage, (pfw_bytes){path.data, name->length});
    return name->data ? PFW_OK : pfw_fail_memory(error);
}

static bool is_in_reference_folder(pfw_hash_names *names, pfw_cell trace)
{
    pfw_run *run = names->run;

    if (trace != names->last_trace) {
        pfw_cell folder = pfw_run_folder_cell(run, pfw_run_trace_of(run, trace));

        names->last_trace = trace;
        names->is_last_in_reference_folder =
            folder != PFW_MISSING &&
            folder == pfw_run_folder_cell(run, pfw_run_trace_of(run, names->reference_trace));
    }
    return names->is_last_in_reference_folder;
}

static pfw_status look_up(pfw_hash_names *names, const pfw_hash_source *source, pfw_bytes hash,
                          pfw_named_hash *entry, pfw_error *error)
{
    const pfw_run_paths *paths;
    pfw_bytes reference_name;

    PFW_TRY(find_name(names, source, hash, &entry->name, error));
    if (!entry->name.length || names->reference_trace == PFW_MISSING ||
        source->trace == names->reference_trace)
        return PFW_OK;
    if (!names->path_count) {
        PFW_TRY(pfw_run_paths_get(names->run, &paths, error));
        names->path_count = paths->list.count;
    }
    if (pfw_name_is_settled(hash, entry->name) && names->path_count > MOST_PATHS_COMPARED &&
        is_in_reference_folder(names, source->trace))
        return PFW_OK;

    PFW_TRY(pfw_run_hash_name(names->run, names->reference_trace, hash, &reference_name, error));
    entry->clashes = !pfw_bytes_equal(entry->name, reference_name);
    return PFW_OK;
}

void pfw_hash_names_begin_batch(pfw_hash_names *names)
{
    if (names->entries.count < MAX_REMEMBERED)
        return;
    pfw_dictionary_clear(&names->keys);
    pfw_arena_clear(&names->storage);
    names->entries.count = 0;
}

pfw_status pfw_hash_names_find(pfw_hash_names *names, const pfw_hash_source *source, pfw_bytes hash,
                               pfw_named_hash **found, pfw_error *error)
{
    pfw_named_hash entry = {0};
    uint32_t id;

    names->key.length = 0;
    pfw_buffer_add(&names->key, PFW_BYTES_OF_VALUE(source->trace));
    pfw_buffer_add(&names->key, hash);
    PFW_TRY(pfw_buffer_status(&names->key, error));

    id = pfw_dictionary_find(&names->keys, pfw_buffer_bytes(&names->key));
    if (id == PFW_NO_ID) {
        PFW_TRY(look_up(names, source, hash, &entry, error));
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
    pfw_arena_free(&names->storage);
    free(names->json.nodes.items);
}
