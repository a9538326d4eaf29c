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

struct pfw_names {
    pfw_run *run;

    pthread_mutex_t kept_lock;
    trace_table **by_trace;
    trace_table *kept;
    size_t kept_bytes;

    /* Filled as far as needed, from the smallest traces up: parents tend to be small. */
    pthread_mutex_t run_lock;
    pfw_declarations run_table;
    size_t *order;
    size_t in_hand;
    pfw_declarations parent_table; /* of every parent so far; under run_lock too */
    size_t parent;
};

pfw_names *pfw_names_open(pfw_run *run)
{
    pfw_names *names = malloc(sizeof *names);

    if (names)
        *names = (pfw_names){.run = run,
                             .kept_lock = PTHREAD_MUTEX_INITIALIZER,
                             .run_lock = PTHREAD_MUTEX_INITIALIZER};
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
    pfw_declarations_free(&names->run_table);
    pfw_declarations_free(&names->parent_table);
    free(names->order);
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

static pfw_status look_across_run(pfw_names *names, pfw_bytes hash, pfw_bytes *name,
                                  pfw_error *error)
{
    PFW_TRY(pfw_run_load_all(names->run, error));
    if (!names->order &&
        !(names->order = pfw_declarations_search_order(pfw_index_trace_list(&names->run->index))))
        return pfw_fail_memory(error);

    for (;; names->in_hand++) {
        const pfw_trace_record *trace = pfw_run_record(names->run, names->order[names->in_hand]);

        PFW_TRY(pfw_declarations_find(&names->run_table, trace, hash, name, error));
        if (names->in_hand + 1 == names->run->index.traces.count ||
            pfw_name_is_settled(hash, *name))
            return PFW_OK;
        names->run_table.extents_read = 0;
    }
}

/* A forked worker's parent mostly has the name, and then no other page of the catalog is read. */
static pfw_status look_in_parent(pfw_names *names, size_t trace, pfw_bytes hash, pfw_bytes *name,
                                 pfw_error *error)
{
    size_t parent = pfw_run_parent_trace(names->run, trace);

    if (parent == SIZE_MAX || names->order)
        return PFW_OK;
    if (parent != names->parent)
        names->parent_table.extents_read = 0;
    names->parent = parent;
    PFW_TRY(pfw_run_load(names->run, parent, error));
    return pfw_declarations_find(&names->parent_table, pfw_run_record(names->run, parent), hash,
                                 name, error);
}

static pfw_status name_of_hash(pfw_names *names, trace_table *own, pfw_bytes reference,
                               pfw_bytes *name, pfw_error *error)
{
    pfw_bytes hash = pfw_bytes_after(reference, 1);
    pfw_status status = PFW_OK;

    PFW_TRY(pfw_declarations_find(&own->table, pfw_run_record(names->run, own->trace), hash, name,
                                  error));
    if (!name->data) {
        pthread_mutex_lock(&names->run_lock);
        status = look_in_parent(names, own->trace, hash, name, error);
        if (status == PFW_OK && !pfw_name_is_settled(hash, *name))
            status = look_across_run(names, hash, name, error);
        pthread_mutex_unlock(&names->run_lock);
    }
    if (!name->data)
        *name = reference;
    return status;
}

pfw_status pfw_names_resolve(pfw_names *names, size_t trace, pfw_bytes reference, pfw_cell *cell,
                             pfw_error *error)
{
    pfw_bytes text = pfw_bytes_after(reference, 1);
    trace_table *own = NULL;
    pfw_status status = PFW_OK;

    if (reference.data[0] == PFW_REFERENCE_HASH) {
        own = acquire(names, trace);
        status = own ? name_of_hash(names, own, reference, &text, error) : pfw_fail_memory(error);
    }
    if (status == PFW_OK && (*cell = pfw_texts_add(names->run->texts, text)) == PFW_MISSING)
        status = pfw_fail_memory(error);
    if (own)
        release(names, own);
    return status;
}
