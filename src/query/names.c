#include "query/names.h"

#include <pthread.h>

#include "base/dictionary.h"
#include "query/run.h"

enum {
    KEPT_BYTES = 48 << 20,    /* of the tables of traces that nobody is using */
    LONGEST_SHORT_HASH = 5,   /* 16 bits in decimal: these collide, and longer ones do not */
    LONGEST_JOINED = 1 << 20, /* of the names of one hash */
    BYTES_A_DECLARATION = 64,
};

typedef struct {
    pfw_dictionary hashes;
    PFW_ARRAY(pfw_bytes) names; /* by the hash's id */
    pfw_arena storage;
} name_table;

typedef struct trace_table {
    struct trace_table *next;
    size_t trace;
    unsigned users;
    size_t bytes;
    pthread_mutex_t lock; /* held while it loads */
    bool is_loaded;
    name_table table;
} trace_table;

struct pfw_names {
    pfw_run *run;

    pthread_mutex_t kept_lock;
    trace_table **by_trace;
    trace_table *kept;
    size_t kept_bytes;

    /* Filled as far as needed, from the smallest traces up: parents tend to be small. */
    pthread_mutex_t run_lock;
    name_table run_table;
    struct sized_trace *order;
    size_t loaded;
};

static void free_table(name_table *table)
{
    pfw_dictionary_free(&table->hashes);
    free(table->names.items);
    pfw_arena_free(&table->storage);
}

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
        free_table(&kept->table);
        free(kept);
    }
}

void pfw_names_close(pfw_names *names)
{
    if (!names)
        return;
    drop_unused(names);
    free(names->by_trace);
    free_table(&names->run_table);
    free(names->order);
    free(names);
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
static bool join(name_table *table, pfw_bytes *joined, pfw_bytes name)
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

static bool declare(name_table *table, pfw_bytes hash, pfw_bytes name, bool long_hashes_collide)
{
    if (!PFW_RESERVE(table->names, table->names.count + 1))
        return false;
    if (!name.length)
        return true;

    uint32_t id = pfw_dictionary_add(&table->hashes, hash);
    if (id == PFW_NO_ID)
        return false;
    if (id < table->names.count && table->names.items[id].data)
        return (hash.length > LONGEST_SHORT_HASH && !long_hashes_collide) ||
               join(table, &table->names.items[id], name);

    table->names.items[id] = (pfw_bytes){pfw_arena_copy(&table->storage, name), name.length};
    table->names.count = table->hashes.keys.count;
    return table->names.items[id].data;
}

static pfw_status load_trace(pfw_names *names, size_t trace, name_table *table, pfw_error *error)
{
    pfw_codec codec = {0};
    pfw_buffer hashes = {0};
    pfw_buffer texts = {0};
    pfw_status status =
        pfw_run_trace_table(names->run, trace, PFW_TABLE_DECLARED_HASHES, &codec, &hashes, error);

    if (status == PFW_OK && hashes.length)
        status =
            pfw_run_trace_table(names->run, trace, PFW_TABLE_DECLARED_NAMES, &codec, &texts, error);

    pfw_cursor hash = pfw_cursor_over(pfw_buffer_bytes(&hashes));
    pfw_cursor text = pfw_cursor_over(pfw_buffer_bytes(&texts));
    while (status == PFW_OK && hash.left) {
        if (!declare(table, pfw_get_string(&hash), pfw_get_string(&text),
                     table != &names->run_table))
            status = pfw_fail_memory(error);
    }

    pfw_codec_free(&codec);
    pfw_buffer_free(&hashes);
    pfw_buffer_free(&texts);
    return status;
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

/* Gives a table to release, also after a failure, unless it is NULL. */
static pfw_status acquire(pfw_names *names, size_t trace, trace_table **acquired, pfw_error *error)
{
    pthread_mutex_lock(&names->kept_lock);
    trace_table *own = find_or_add(names, trace);
    if (own)
        own->users++;
    pthread_mutex_unlock(&names->kept_lock);

    *acquired = own;
    if (!own)
        return pfw_fail_memory(error);

    pthread_mutex_lock(&own->lock);
    pfw_status status = own->is_loaded ? PFW_OK : load_trace(names, trace, &own->table, error);
    own->is_loaded = status == PFW_OK;
    pthread_mutex_unlock(&own->lock);
    return status;
}

static void release(pfw_names *names, trace_table *own, bool is_loaded)
{
    pthread_mutex_lock(&names->kept_lock);
    if (is_loaded && !own->bytes) {
        own->bytes = sizeof *own + own->table.storage.total_bytes +
                     own->table.names.count * BYTES_A_DECLARATION;
        names->kept_bytes += own->bytes;
    }
    own->users--;
    pthread_mutex_unlock(&names->kept_lock);
}

struct sized_trace {
    uint64_t bytes;
    size_t trace;
};

static int smallest_first(const void *a, const void *b)
{
    const struct sized_trace *first = a;
    const struct sized_trace *second = b;

    if (first->bytes != second->bytes)
        return first->bytes < second->bytes ? -1 : 1;
    return first->trace < second->trace ? -1 : 1;
}

/* Sizes in steps of four leave most runs, and all small ones, in their own order. */
static uint64_t size_class(const pfw_trace_record *record)
{
    uint64_t chunks = 0;

    for (size_t at = 0; at < record->extent_count; at++)
        chunks += record->extents[at].text_bytes >> 22;
    return (uint64_t)(63 - __builtin_clzll(chunks | 1)) / 2;
}

static bool order_traces(pfw_names *names)
{
    size_t count = names->run->index.traces.count;

    names->order = calloc(count, sizeof *names->order);
    if (!names->order)
        return false;
    for (size_t trace = 0; trace < count; trace++)
        names->order[trace] =
            (struct sized_trace){size_class(pfw_run_record(names->run, trace)), trace};
    qsort(names->order, count, sizeof *names->order, smallest_first);
    return true;
}

static pfw_bytes look_up(const name_table *table, pfw_bytes hash)
{
    uint32_t id = pfw_dictionary_find(&table->hashes, hash);

    return id == PFW_NO_ID ? (pfw_bytes){0} : table->names.items[id];
}

static pfw_status look_across_run(pfw_names *names, pfw_bytes hash, pfw_bytes *name,
                                  pfw_error *error)
{
    if (!names->order && !order_traces(names))
        return pfw_fail_memory(error);

    for (;; names->loaded++) {
        *name = look_up(&names->run_table, hash);
        if (names->loaded == names->run->index.traces.count ||
            (name->data && hash.length > LONGEST_SHORT_HASH))
            return PFW_OK;
        PFW_TRY(load_trace(names, names->order[names->loaded].trace, &names->run_table, error));
    }
}

static pfw_status name_of_hash(pfw_names *names, const trace_table *own, pfw_bytes reference,
                               pfw_bytes *name, pfw_error *error)
{
    pfw_bytes hash = pfw_bytes_after(reference, 1);
    pfw_status status = PFW_OK;

    *name = look_up(&own->table, hash);
    if (!name->data) {
        pthread_mutex_lock(&names->run_lock);
        status = look_across_run(names, hash, name, error);
        pthread_mutex_unlock(&names->run_lock);
    }
    if (!name->data)
        *name = reference;
    return status;
}

pfw_status pfw_names_resolve(pfw_names *names, size_t trace, const pfw_bytes *references,
                             size_t count, pfw_cell *cells, pfw_error *error)
{
    pfw_bytes *texts = calloc(count + 1, sizeof *texts);
    trace_table *own = NULL;
    pfw_status status = texts ? PFW_OK : pfw_fail_memory(error);

    for (size_t at = 0; status == PFW_OK && at < count; at++) {
        texts[at] = pfw_bytes_after(references[at], 1);
        if (references[at].data[0] != PFW_REFERENCE_HASH)
            continue;
        if (!own)
            status = acquire(names, trace, &own, error);
        if (status == PFW_OK)
            status = name_of_hash(names, own, references[at], &texts[at], error);
    }
    if (status == PFW_OK && !pfw_texts_add_many(names->run->texts, texts, count, cells))
        status = pfw_fail_memory(error);

    if (own)
        release(names, own, status == PFW_OK);
    free(texts);
    return status;
}
