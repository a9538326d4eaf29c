#include "model/names.h"

#include <pthread.h>

#include "index/paths/declarations.h"
#include "model/run_traces.h"

/* The most that is kept of the tables of traces that nobody is using. */
enum {
    KEPT_BYTES = 48 << 20
};

typedef struct trace_table {
    struct trace_table *next;
    size_t trace;
    unsigned users;
    size_t bytes;
    pthread_mutex_t lock; /* guards the table */
    pfw_declarations table;
} trace_table;

/* What the other traces of a trace folder declare. Empty when zeroed. */
typedef struct {
    /* Filled as far as needed, from the smallest traces up: parents tend to be small. */
    pfw_declarations table;
    size_t *order;
    size_t trace_count;
    size_t in_hand;
    pfw_declarations parent_table; /* of every parent so far */
    size_t parent;
} folder_tables;

struct pfw_names {
    pfw_run *run;

    pthread_mutex_t kept_lock;
    trace_table **by_trace;
    trace_table *kept;
    size_t kept_bytes;

    pthread_mutex_t folders_lock;
    PFW_ARRAY(folder_tables) folders;
};

pfw_names *pfw_names_open(pfw_run *run)
{
    pfw_names *names = malloc(sizeof *names);

    if (names)
        *names = (pfw_names){.run = run,
                             .kept_lock = PTHREAD_MUTEX_INITIALIZER,
                             .folders_lock = PTHREAD_MUTEX_INITIALIZER};
    return names;
}

static void drop_unused(pfw_names *names)
{
    for (trace_table **link = &names->kept; *link;) {
        trace_table *kept = *link;

        if (kept->users) {
            link = &kept->next;
            continue;
        }
        *link = kept->next;
        names->by_trace[kept->trace] = NULL;
        names->kept_bytes -= kept->bytes;
        pfw_declarations_free(&kept->table);
        free(kept);
    }
}

void pfw_names_close(pfw_names *names)
{
    if (!names)
        return;
    drop_unused(names);
    free(names->by_trace);
    for (size_t at = 0; at < names->folders.count; at++) {
        pfw_declarations_free(&names->folders.items[at].table);
        pfw_declarations_free(&names->folders.items[at].parent_table);
        free(names->folders.items[at].order);
    }
    free(names->folders.items);
    free(names);
}

static trace_table *find_or_add(pfw_names *names, size_t trace)
{
    if (!names->by_trace)
        names->by_trace = calloc(names->run->index.traces.count, sizeof(trace_table *));
    if (!names->by_trace || names->by_trace[trace])
        return names->by_trace ? names->by_trace[trace] : NULL;

    if (names->kept_bytes > KEPT_BYTES)
        drop_unused(names);
    trace_table *added = malloc(sizeof *added);
    if (added) {
        *added =
            (trace_table){.next = names->kept, .trace = trace, .lock = PTHREAD_MUTEX_INITIALIZER};
        names->kept = names->by_trace[trace] = added;
    }
    return added;
}

/* The trace's table, locked. NULL if memory is short. */
static trace_table *acquire(pfw_names *names, size_t trace)
{
    pthread_mutex_lock(&names->kept_lock);
    trace_table *own = find_or_add(names, trace);
    if (own)
        own->users++;
    pthread_mutex_unlock(&names->kept_lock);

    if (own)
        pthread_mutex_lock(&own->lock);
    return own;
}

static void release(pfw_names *names, trace_table *own)
{
    size_t bytes = sizeof *own + pfw_declarations_bytes(&own->table);
    pthread_mutex_unlock(&own->lock);

    pthread_mutex_lock(&names->kept_lock);
    names->kept_bytes += bytes - own->bytes;
    own->bytes = bytes;
    own->users--;
    pthread_mutex_unlock(&names->kept_lock);
}

static pfw_status look_across_folder(pfw_run *run, folder_tables *folder, size_t trace,
                                     pfw_bytes hash, pfw_bytes *name, pfw_error *error)
{
    if (!folder->order) {
        PFW_TRY(pfw_run_load_all(run, error));
        folder->order = pfw_declarations_search_order(pfw_index_trace_list(&run->index), trace,
                                                      &folder->trace_count);
    }
    if (!folder->order)
        return pfw_fail_memory(error);

    for (;; folder->in_hand++) {
        const pfw_trace_record *record = pfw_run_record(run, folder->order[folder->in_hand]);

        PFW_TRY(pfw_declarations_find(&folder->table, record, hash, name, error));
        if (folder->in_hand + 1 == folder->trace_count || pfw_name_is_settled(hash, *name))
            return PFW_OK;
        folder->table.extents_read = 0;
    }
}

/* A forked worker's parent mostly has the name, and then no other page of the catalog is read. */
static pfw_status look_in_parent(pfw_run *run, folder_tables *folder, size_t trace, pfw_bytes hash,
                                 pfw_bytes *name, pfw_error *error)
{
    size_t parent = pfw_run_parent_trace(run, trace);

    if (parent == SIZE_MAX || folder->order)
        return PFW_OK;
    if (parent != folder->parent)
        folder->parent_table.extents_read = 0;
    folder->parent = parent;
    PFW_TRY(pfw_run_load(run, parent, error));
    return pfw_declarations_find(&folder->parent_table, pfw_run_record(run, parent), hash, name,
                                 error);
}

static pfw_status look_in_others(pfw_names *names, size_t trace, pfw_bytes hash, pfw_bytes *name,
                                 pfw_error *error)
{
    const pfw_index *index = &names->run->index;
    size_t number = (size_t)(index->traces.items[trace].folder - index->listing.folders.items);

    if (!PFW_EXTEND(names->folders, number + 1))
        return pfw_fail_memory(error);

    folder_tables *folder = &names->folders.items[number];
    PFW_TRY(look_in_parent(names->run, folder, trace, hash, name, error));
    if (pfw_name_is_settled(hash, *name))
        return PFW_OK;
    return look_across_folder(names->run, folder, trace, hash, name, error);
}

static pfw_status name_of_hash(pfw_names *names, trace_table *own, pfw_bytes hash, pfw_bytes *name,
                               pfw_error *error)
{
    PFW_TRY(pfw_declarations_find(&own->table, pfw_run_record(names->run, own->trace), hash, name,
                                  error));
    if (name->data)
        return PFW_OK;

    pthread_mutex_lock(&names->folders_lock);
    pfw_status status = look_in_others(names, own->trace, hash, name, error);
    pthread_mutex_unlock(&names->folders_lock);
    return status;
}

static pfw_status add_text(pfw_names *names, pfw_bytes text, pfw_cell *cell, pfw_error *error)
{
    *cell = pfw_texts_add(names->run->texts, text);
    return *cell == PFW_MISSING ? pfw_fail_memory(error) : PFW_OK;
}

pfw_status pfw_names_find(pfw_names *names, size_t trace, pfw_bytes hash, pfw_cell *cell,
                          pfw_error *error)
{
    trace_table *own = acquire(names, trace);
    pfw_bytes name;

    *cell = PFW_MISSING;
    if (!own)
        return pfw_fail_memory(error);

    pfw_status status = name_of_hash(names, own, hash, &name, error);
    if (status == PFW_OK && name.data)
        status = add_text(names, name, cell, error);
    release(names, own);
    return status;
}

pfw_status pfw_names_resolve(pfw_names *names, size_t trace, pfw_bytes reference, pfw_cell *cell,
                             pfw_error *error)
{
    if (reference.data[0] != PFW_REFERENCE_HASH)
        return add_text(names, pfw_bytes_after(reference, 1), cell, error);
    PFW_TRY(pfw_names_find(names, trace, pfw_bytes_after(reference, 1), cell, error));
    return *cell == PFW_MISSING ? add_text(names, reference, cell, error) : PFW_OK;
}
