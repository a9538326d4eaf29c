#include "paraver/count.h"

#include "base/hash.h"
#include "paraver/pass.h"

enum {
    SLOT_BITS = 10,
    SLOT_COUNT = 1 << SLOT_BITS,
    PROBED_SLOTS = 4,
};

typedef struct {
    pfw_dictionary keys;
    pfw_prv_counts *counts; /* by key */
} counting;

static void pass_on(pfw_prv_worker *worker, pfw_prv_kind_count *slot)
{
    if (slot->count)
        pfw_buffer_add(&worker->found, (pfw_bytes){(char *)slot, sizeof *slot});
    slot->count = 0;
}

/* A worker adds up in a small table of its own, and passes on whatever it must push out. */
static inline void add(pfw_prv_worker *worker, pfw_prv_kind kind, uint64_t id, size_t bytes)
{
    pfw_prv_kind_count *slots = worker->own;
    pfw_prv_kind_count *slot = &slots[pfw_scatter(id * PFW_PRV_BROKEN + kind) >> (64 - SLOT_BITS)];

    for (unsigned tried = 1;
         tried < PROBED_SLOTS && slot->count && (slot->id != id || slot->kind != kind); tried++)
        slot++;
    if (slot->count == 0 || slot->id != id || slot->kind != kind) {
        pass_on(worker, slot);
        *slot = (pfw_prv_kind_count){.id = id, .kind = kind};
    }
    slot->count++;
    slot->bytes += bytes;
}

static pfw_status count_batch(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    pfw_prv_kind_count *slots = worker->own;
    pfw_prv_record record;
    pfw_prv_pair pair;

    (void)context;
    while (pfw_prv_batch_take(&worker->batch, &record)) {
        if (record.kind == PFW_PRV_STATE)
            add(worker, PFW_PRV_STATE, record.state, record.line.length);
        else if (record.kind == PFW_PRV_COMMUNICATION || record.kind == PFW_PRV_GLOBAL)
            add(worker, record.kind, 0, record.line.length);
        while (pfw_prv_pair_take(&record, &pair))
            add(worker, PFW_PRV_EVENT, pair.type, pair.text.length - 1);
        if (record.kind == PFW_PRV_BROKEN)
            return pfw_prv_refuse(worker, record.fault, error);
    }
    for (size_t i = 0; i < SLOT_COUNT + PROBED_SLOTS; i++)
        pass_on(worker, &slots[i]);
    return PFW_OK;
}

static pfw_status merge_counts(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    counting *all = context;
    const pfw_prv_kind_count *found = (const pfw_prv_kind_count *)worker->found.data;

    for (size_t i = 0; i < worker->found.length / sizeof *found; i++) {
        pfw_bytes key = {(const char *)&found[i], offsetof(pfw_prv_kind_count, count)};
        uint32_t place = pfw_dictionary_add(&all->keys, key);

        if (place == PFW_NO_ID || !PFW_EXTEND(*all->counts, (size_t)place + 1))
            return pfw_fail_memory(error);
        if (place >= PFW_PRV_MAX_KINDS)
            return pfw_fail(error, PFW_BAD_INPUT,
                            "%s: has more than the limit of %d distinct states and event types",
                            worker->pass->reader->path, PFW_PRV_MAX_KINDS);

        pfw_prv_kind_count *sum = &all->counts->items[place];
        *sum = (pfw_prv_kind_count){found[i].id, found[i].kind, sum->count + found[i].count,
                                    sum->bytes + found[i].bytes};
    }
    return PFW_OK;
}

static int largest_first(const void *left, const void *right)
{
    const pfw_prv_kind_count *a = left;
    const pfw_prv_kind_count *b = right;

    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return PFW_COMPARE(a->id, b->id);
}

pfw_status pfw_prv_count(const pfw_prv_job *job, const char *path, pfw_prv_counts *counts,
                         pfw_error *error)
{
    counting all = {.counts = counts};
    pfw_prv_pass pass = {job, .own_bytes = (SLOT_COUNT + PROBED_SLOTS) * sizeof(pfw_prv_kind_count),
                         .context = &all, .work = count_batch, .merge = merge_counts};

    PFW_TRY(pfw_prv_job_read(job, path, &pass.reader, error));

    pfw_status status = pfw_prv_pass_run(&pass, error);
    if (status == PFW_OK && counts->count)
        qsort(counts->items, counts->count, sizeof *counts->items, largest_first);
    pfw_dictionary_free(&all.keys);
    pfw_prv_reader_close(pass.reader);
    return status;
}
