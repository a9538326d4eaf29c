/* A record is a byte for its length, then the group and the text, which are the key to count by. */
#include "exec/aggregate/text_log.h"

#include "base/bulk.h"
#include "base/bytes.h"
#include "base/dictionary.h"
#include "base/hash.h"
#include "base/parallel.h"

enum {
    PARTITION_BITS = 8,
    PARTITION_COUNT = 1 << PARTITION_BITS,
    BLOCK_BYTES = 4096 - 80, /* so that the partitions' ends do not all share one cache set */
    SLAB_BYTES = 2 << 20,
    BYTES_A_TEXT = 64, /* in a dictionary and a value log, beside its own */
};

typedef struct block {
    struct block *older;
    size_t length; /* once it is not the newest */
    char records[BLOCK_BYTES];
} block;

typedef struct pfw_text_partition {
    block *newest;
    size_t length;
} partition;

void pfw_text_log_free(pfw_text_log *log)
{
    while (log->slabs.count)
        free(log->slabs.items[--log->slabs.count]);
    free((void *)log->slabs.items);
    free(log->partitions);
    free(log->new_groups.items);
    *log = (pfw_text_log){0};
}

static bool add_block(pfw_text_log *log, partition *part)
{
    if (!log->spare_count) {
        if (!PFW_RESERVE(log->slabs, log->slabs.count + 1) ||
            !(log->slabs.items[log->slabs.count] = pfw_bulk_array(SLAB_BYTES, 1)))
            return false;
        log->slabs.count++;
        log->spare_count = SLAB_BYTES / sizeof(block);
    }

    block *added = (block *)log->slabs.items[log->slabs.count - 1] + --log->spare_count;

    if (part->newest)
        part->newest->length = part->length;
    added->older = part->newest;
    *part = (partition){added, 0};
    return true;
}

bool pfw_text_log_add(pfw_text_log *log, const pfw_bytes *texts, const uint32_t *groups,
                      size_t count)
{
    if (!log->partitions && !(log->partitions = calloc(PARTITION_COUNT, sizeof(partition))))
        return false;

    for (size_t at = 0; at < count; at++) {
        pfw_bytes text = texts[at];
        partition *part = &log->partitions[pfw_hash(text, 0) >> (64 - PARTITION_BITS)];
        size_t length = sizeof *groups + text.length;

        if ((!part->newest || part->length + length >= BLOCK_BYTES) && !add_block(log, part))
            return false;

        char *record = part->newest->records + part->length;

        part->length += 1 + length;
        log->bytes += text.length + BYTES_A_TEXT;
        /* There are too many partitions for the processor to see where writing goes on. */
        __builtin_prefetch(record + PFW_CACHE_LINE, 1);
        record[0] = (char)length;
        memcpy(record + 1, &groups[at], sizeof *groups);
        pfw_bytes_copy(record + 1 + sizeof *groups, text);
    }
    return true;
}

typedef struct {
    const pfw_text_log *log;
    const block *block;
    size_t offset;
    size_t length;
    pfw_bytes records[PFW_LOGGED_TEXTS_AT_ONCE];
} reader;

static void start_reading(reader *self, const pfw_text_log *log, size_t at)
{
    partition part = log->partitions ? log->partitions[at] : (partition){0};

    self->log = log;
    self->block = part.newest;
    self->offset = 0;
    self->length = part.length;
}

static inline uint32_t group_of(pfw_bytes record)
{
    uint32_t group;

    memcpy(&group, record.data, sizeof group);
    return group;
}

/* Returns how many records it has read, and given their new groups; 0 at the end. */
static size_t read_records(reader *self)
{
    size_t count = 0;

    if (self->block && self->offset == self->length) {
        self->block = self->block->older;
        self->offset = 0;
        self->length = self->block ? self->block->length : 0;
    }

    size_t offset = self->offset;
    for (const block *from = self->block;
         from && offset < self->length && count < PFW_LOGGED_TEXTS_AT_ONCE; count++) {
        size_t length = (unsigned char)from->records[offset];

        if (from->older)
            __builtin_prefetch(from->older->records + offset);
        self->records[count] = (pfw_bytes){from->records + offset + 1, length};
        offset += 1 + length;
    }
    self->offset = offset;

    for (size_t at = 0; self->log->new_groups.count && at < count; at++) {
        uint32_t group = group_of(self->records[at]);

        if (self->log->new_groups.items[group] != group)
            memcpy((char *)self->records[at].data, &self->log->new_groups.items[group],
                   sizeof group);
    }
    return count;
}

bool pfw_text_log_drain(pfw_text_log *log, pfw_text_taker *take, void *context)
{
    uint32_t groups[PFW_LOGGED_TEXTS_AT_ONCE];
    reader from;

    for (size_t part = 0; log->partitions && part < PARTITION_COUNT; part++) {
        start_reading(&from, log, part);
        for (size_t count; (count = read_records(&from));) {
            for (size_t at = 0; at < count; at++) {
                groups[at] = group_of(from.records[at]);
                from.records[at] = pfw_bytes_after(from.records[at], sizeof *groups);
            }
            if (!take(context, from.records, groups, count))
                return false;
        }
    }
    pfw_text_log_free(log);
    return true;
}

typedef struct {
    pfw_dictionary records;
    char padding[PFW_CACHE_LINE];
} record_set;

typedef struct {
    pfw_text_log *const *logs;
    size_t log_count;
    int64_t *counts;
    record_set *sets; /* by worker */
} counting;

static bool add_records(pfw_dictionary *set, const pfw_text_log *log, size_t part)
{
    uint32_t ids[PFW_LOGGED_TEXTS_AT_ONCE];
    reader from;

    start_reading(&from, log, part);
    for (size_t count; (count = read_records(&from));) {
        if (!pfw_dictionary_add_many(set, from.records, count, ids))
            return false;
    }
    return true;
}

static pfw_status count_partition(void *context, const pfw_task *task, pfw_error *error)
{
    const counting *job = context;
    pfw_dictionary *set = &job->sets[task->worker].records;
    size_t first = 0;

    pfw_dictionary_clear(set);
    set->borrows = true;
    for (size_t at = 0; at < job->log_count; at++) {
        if (!add_records(set, job->logs[at], task->item))
            return pfw_fail_memory(error);
        first = at ? first : set->keys.count;
    }

    for (size_t end = first; first < set->keys.count; first = end) {
        uint32_t group = group_of(set->keys.items[first]);

        while (end < set->keys.count && group_of(set->keys.items[end]) == group)
            end++;
        __atomic_add_fetch(&job->counts[group], (int64_t)(end - first), __ATOMIC_RELAXED);
    }
    return PFW_OK;
}

pfw_status pfw_text_logs_count(pfw_text_log *const *logs, size_t log_count, unsigned threads,
                               int64_t *counts, pfw_error *error)
{
    counting job = {logs, log_count, NULL, calloc(threads, sizeof *job.sets)};

    if (!job.sets)
        return pfw_fail_memory(error);
    job.counts = counts;

    pfw_status status = pfw_parallel(threads, PARTITION_COUNT, count_partition, &job, error);
    for (unsigned at = 0; at < threads; at++)
        pfw_dictionary_free(&job.sets[at].records);
    free(job.sets);
    return status;
}
