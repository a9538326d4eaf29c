#include "index/paths/resolver.h"

#include "base/cancel.h"
#include "base/parallel.h"
#include "index/format/file_table.h"
#include "index/format/overview.h"

enum {
    MOST_THREADS = 2,        /* more would only wait at the gate */
    LARGE_BYTES = 384 << 10, /* of an extent's stored files and declarations: some 40,000 */
    TASK_BYTES = 256 << 10,  /* of extents */
    FULL_BATCH_BYTES = 4 << 20,
    MOST_KEPT_FOREIGN = 1 << 15,
};

/* In a batch's files, marks the id of a foreign hash: one that its own trace does not declare. */
#define FOREIGN (UINT32_C(1) << 31)

/* What one task has found. */
typedef struct {
    pfw_declaration_reader reader;
    pfw_file_table references;
    pfw_declarations own; /* of the current extent; its storage keeps the whole task's texts */
    PFW_ARRAY(pfw_batch_extent) extents;
    PFW_ARRAY(pfw_bytes) paths; /* of each of their files; a foreign hash stands for its own */
    PFW_ARRAY(uint32_t) ids;    /* for each, its hash's id in own; at last FOREIGN or 0 */
    char apart[PFW_CACHE_LINE];
} worker;

typedef struct {
    pfw_trace_list traces;
    const pfw_unmapped_extent *extents;
    const pfw_run_options *options;
    PFW_ARRAY(size_t) task_ends;
    /* The last is behind the gate, for large extents, so that one at a time is in memory. */
    worker workers[MOST_THREADS + 1];

    /* Behind the gate. */
    pfw_path_sorter *sorter;
    pfw_path_batch batch;
    size_t last_trace; /* to join it. The rest serve that one's trace folder alone */
    pfw_declarations foreign;
    size_t foreign_sought; /* the first so many were looked for by an earlier batch */
    PFW_ARRAY(size_t) parents;
    size_t *search_order;
    size_t search_count;
} resolver;

static pfw_status list_references(worker *self, const pfw_extent *extent, pfw_error *error)
{
    pfw_declaration_reader *reader = &self->reader;

    PFW_TRY(pfw_head_read(&reader->head, extent, error));
    PFW_TRY(pfw_file_table_read(&self->references, &reader->head, &reader->codec, error));
    pfw_declarations_forget(&self->own);
    self->own.hashes.borrows = true;

    while (self->references.rest.left) {
        uint32_t id = PFW_NO_ID;
        pfw_bytes text;
        char mark;

        PFW_TRY(pfw_file_table_next(&self->references, &mark, &text, error));
        if ((mark == PFW_REFERENCE_HASH &&
             (id = pfw_declarations_want(&self->own, text)) == PFW_NO_ID) ||
            !PFW_PUSH(self->paths, text) || !PFW_PUSH(self->ids, id))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

/* False if memory is short. */
static bool name_files(worker *self, size_t first)
{
    for (size_t at = first; at < self->paths.count; at++) {
        pfw_bytes *path = &self->paths.items[at];
        uint32_t id = self->ids.items[at];
        bool is_named = id != PFW_NO_ID && self->own.names.items[id].data;

        self->ids.items[at] = id == PFW_NO_ID || is_named ? 0 : FOREIGN;
        if (is_named)
            *path = self->own.names.items[id];
        else if (!(path->data = pfw_arena_copy(&self->own.storage, *path)))
            return false;
    }
    return true;
}

static pfw_status resolve_in_trace(worker *self, const pfw_trace_record *record,
                                   pfw_unmapped_extent extent, pfw_error *error)
{
    size_t first = self->paths.count;
    size_t read = 0;

    PFW_TRY(list_references(self, &record->extents[extent.extent], error));
    for (; self->own.unsettled && read < record->extent_count; read++)
        PFW_TRY(pfw_declarations_fill(&self->own, &self->reader, &record->extents[read], error));

    pfw_batch_extent done = {extent.key, (uint32_t)(self->paths.count - first),
                             .is_settled = !self->own.unsettled && read <= extent.extent + 1};
    return name_files(self, first) && PFW_PUSH(self->extents, done) ? PFW_OK
                                                                    : pfw_fail_memory(error);
}

static pfw_status seek_in_traces(resolver *self, pfw_declaration_reader *reader,
                                 const size_t *traces, size_t count, pfw_error *error)
{
    for (size_t at = 0; at < count && self->foreign.unsettled; at++) {
        const pfw_trace_record *record = self->traces.items[traces[at]].record;

        PFW_TRY(pfw_check_cancelled(self->options, error));
        for (size_t extent = 0; extent < record->extent_count && self->foreign.unsettled; extent++)
            PFW_TRY(pfw_declarations_fill(&self->foreign, reader, &record->extents[extent], error));
    }
    return PFW_OK;
}

static pfw_status seek_foreign(resolver *self, pfw_declaration_reader *reader, pfw_error *error)
{
    if (self->foreign.names.count == self->foreign_sought)
        return PFW_OK;
    self->foreign_sought = self->foreign.names.count;
    PFW_TRY(seek_in_traces(self, reader, self->parents.items, self->parents.count, error));
    self->parents.count = 0;
    if (!self->foreign.unsettled)
        return PFW_OK;

    if (!self->search_order)
        self->search_order =
            pfw_declarations_search_order(self->traces, self->last_trace, &self->search_count);
    if (!self->search_order)
        return pfw_fail_memory(error);
    PFW_TRY(seek_in_traces(self, reader, self->search_order, self->search_count, error));
    self->foreign.unsettled = 0; /* the folder has no more to say of these */
    return PFW_OK;
}

/* A hash that nothing declares stands for itself. False if memory is short. */
static bool name_foreign(resolver *self)
{
    pfw_path_batch *batch = &self->batch;
    pfw_buffer unnamed = {0};
    bool is_named = true;

    for (size_t at = 0; is_named && at < batch->files.count; at++) {
        uint32_t *id = &batch->files.items[at];

        if (!(*id & FOREIGN))
            continue;

        pfw_bytes path = self->foreign.names.items[*id - FOREIGN];
        if (!path.data) {
            unnamed.length = 0;
            pfw_buffer_add_byte(&unnamed, PFW_REFERENCE_HASH);
            pfw_buffer_add(&unnamed, self->foreign.hashes.keys.items[*id - FOREIGN]);
            path = pfw_buffer_bytes(&unnamed);
        }
        is_named = !unnamed.failed && (*id = pfw_dictionary_add(&batch->paths, path)) != PFW_NO_ID;
    }
    pfw_buffer_free(&unnamed);
    return is_named;
}

static void forget_foreign(resolver *self)
{
    pfw_declarations_free(&self->foreign);
    self->foreign_sought = 0;
}

static pfw_status end_batch(resolver *self, pfw_declaration_reader *reader, pfw_error *error)
{
    PFW_TRY(seek_foreign(self, reader, error));
    if (!name_foreign(self))
        return pfw_fail_memory(error);
    if (self->foreign.names.count > MOST_KEPT_FOREIGN)
        forget_foreign(self);
    return pfw_path_sorter_add(self->sorter, &self->batch, error);
}

/* A hash may mean something else in another trace folder. */
static pfw_status turn_to_trace(resolver *self, pfw_declaration_reader *reader, size_t trace,
                                pfw_error *error)
{
    if (self->traces.items[trace].folder != self->traces.items[self->last_trace].folder) {
        if (self->foreign.names.count && self->batch.extents.count)
            PFW_TRY(end_batch(self, reader, error));
        forget_foreign(self);
        free(self->search_order);
        self->search_order = NULL;
    }
    self->last_trace = trace;
    return PFW_OK;
}

/* False if memory is short. */
static bool note_parent(resolver *self, size_t trace)
{
    size_t parent = pfw_identities_parent(pfw_identities_of(self->traces.items[trace].record));
    size_t count = self->parents.count;

    return parent >= self->traces.count || (count && self->parents.items[count - 1] == parent) ||
           PFW_PUSH(self->parents, parent);
}

/* False if memory is short. */
static bool add_files(resolver *self, size_t trace, const pfw_bytes *paths, const uint32_t *marks,
                      size_t count)
{
    pfw_path_batch *batch = &self->batch;
    size_t foreign_before = self->foreign.names.count;

    if (!PFW_RESERVE(batch->files, batch->files.count + count))
        return false;

    uint32_t *ids = batch->files.items + batch->files.count;
    batch->files.count += count;
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && marks[end] != FOREIGN)
            end++;
        if (!pfw_dictionary_add_many(&batch->paths, paths + first, end - first, ids + first))
            return false;
        if (end < count &&
            (ids[end] = FOREIGN | pfw_declarations_want(&self->foreign, paths[end])) == PFW_NO_ID)
            return false;
    }
    return self->foreign.names.count == foreign_before || note_parent(self, trace);
}

static size_t batch_bytes(const resolver *self)
{
    enum {
        BYTES_A_PATH = 96 /* for one of common length, with its place in a hash table */
    };
    const pfw_path_batch *batch = &self->batch;
    size_t paths = batch->paths.keys.count + self->foreign.names.count - self->foreign_sought;

    return PFW_MAX(paths * BYTES_A_PATH, batch->paths.storage.total_bytes / 2) +
           batch->files.count * sizeof(uint32_t) + batch->extents.count * sizeof(pfw_batch_extent);
}

static pfw_status add_to_batch(resolver *self, worker *from, const pfw_unmapped_extent *extents,
                               pfw_error *error)
{
    for (size_t at = 0, file = 0; at < from->extents.count; at++) {
        pfw_batch_extent extent = from->extents.items[at];

        PFW_TRY(turn_to_trace(self, &from->reader, extents[at].trace, error));
        if (self->batch.extents.count && batch_bytes(self) >= FULL_BATCH_BYTES)
            PFW_TRY(end_batch(self, &from->reader, error));
        if (!PFW_PUSH(self->batch.extents, extent) ||
            (extent.file_count && !add_files(self, extents[at].trace, from->paths.items + file,
                                             from->ids.items + file, extent.file_count)))
            return pfw_fail_memory(error);
        file += extent.file_count;
    }
    return PFW_OK;
}

static pfw_status resolve_all(const resolver *self, worker *own, size_t first, size_t end,
                              pfw_error *error)
{
    own->extents.count = own->paths.count = own->ids.count = 0;
    pfw_arena_clear(&own->own.storage);
    for (size_t at = first; at < end; at++) {
        pfw_unmapped_extent extent = self->extents[at];

        PFW_TRY(resolve_in_trace(own, self->traces.items[extent.trace].record, extent, error));
    }
    return PFW_OK;
}

static bool is_large(const pfw_head *head)
{
    return head->tables[PFW_TABLE_FILES].length + head->tables[PFW_TABLE_DECLARED_HASHES].length +
               head->tables[PFW_TABLE_DECLARED_NAMES].length >=
           LARGE_BYTES;
}

/* Only the last extent of a task can be large. */
static pfw_status run_task(void *context, const pfw_task *task, pfw_error *error)
{
    resolver *self = context;
    worker *own = &self->workers[task->worker];
    size_t first = task->item ? self->task_ends.items[task->item - 1] : 0;
    size_t end = self->task_ends.items[task->item];
    pfw_unmapped_extent last = self->extents[end - 1];

    PFW_TRY(pfw_check_cancelled(self->options, error));
    PFW_TRY(pfw_head_read(&own->reader.head,
                          &self->traces.items[last.trace].record->extents[last.extent], error));

    bool waits = is_large(&own->reader.head);
    if (!waits)
        PFW_TRY(resolve_all(self, own, first, end, error));
    PFW_TRY(pfw_gate_enter(task, 0));
    if (waits) {
        own = &self->workers[MOST_THREADS];
        PFW_TRY(resolve_all(self, own, first, end, error));
    }
    PFW_TRY(add_to_batch(self, own, self->extents + first, error));
    pfw_gate_leave(task, 0);
    return PFW_OK;
}

static pfw_status resolve(resolver *self, size_t count, pfw_error *error)
{
    unsigned threads = PFW_MIN(pfw_thread_count(self->options->threads), (unsigned)MOST_THREADS);
    uint64_t bytes = 0;

    for (size_t at = 0; at < count; at++) {
        pfw_unmapped_extent extent = self->extents[at];

        bytes += self->traces.items[extent.trace].record->extents[extent.extent].length;
        if (bytes < TASK_BYTES && at + 1 < count)
            continue;
        if (!PFW_PUSH(self->task_ends, at + 1))
            return pfw_fail_memory(error);
        bytes = 0;
    }
    PFW_TRY(pfw_parallel(threads, self->task_ends.count, run_task, self, error));
    return end_batch(self, &self->workers[0].reader, error);
}

pfw_status pfw_resolve_files(pfw_trace_list traces, const pfw_unmapped_extents *extents,
                             const pfw_run_options *options, pfw_path_sorter *sorter,
                             pfw_error *error)
{
    resolver self = {traces, extents->items, options, .sorter = sorter};
    pfw_status status = resolve(&self, extents->count, error);

    for (worker *own = self.workers; own <= self.workers + MOST_THREADS; own++) {
        pfw_declaration_reader_free(&own->reader);
        pfw_file_table_free(&own->references);
        pfw_declarations_free(&own->own);
        free(own->extents.items);
        free(own->paths.items);
        free(own->ids.items);
    }
    free(self.task_ends.items);
    pfw_path_batch_free(&self.batch);
    pfw_declarations_free(&self.foreign);
    free(self.parents.items);
    free(self.search_order);
    return status;
}
