#include "paraver/reorder.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/io.h"

enum {
    /* Shared among the queues. Each holds two pieces in memory: its first and its last. */
    PIECES_BYTES = 16 << 20,
    LEAST_PIECE_BYTES = 4 << 10,
    MOST_PIECE_BYTES = 1 << 20,
};

typedef struct {
    uint64_t offset;
    size_t length;
} piece;

typedef struct {
    pfw_buffer head;
    size_t taken; /* of the head, which is used up only if the queue is empty */
    PFW_ARRAY(piece) spilled;
    size_t first_spilled;
    pfw_buffer tail;
    uint64_t last_time;
} queue;

struct pfw_prv_reorder {
    const char *beside;
    PFW_ARRAY(queue) queues;
    PFW_ARRAY(pfw_prv_entry_header) heap; /* the first of each queue that has any */
    size_t piece_bytes;
    int file;
    uint64_t file_length;
};

pfw_prv_reorder *pfw_prv_reorder_open(size_t queue_count, const char *beside)
{
    pfw_prv_reorder *reorder = calloc(1, sizeof *reorder);
    size_t share = PIECES_BYTES / PFW_MAX(queue_count, 1U);

    if (!reorder)
        return NULL;
    reorder->beside = beside;
    reorder->file = -1;
    reorder->piece_bytes =
        PFW_MIN(PFW_MAX(share, (size_t)LEAST_PIECE_BYTES), (size_t)MOST_PIECE_BYTES);
    if (PFW_EXTEND(reorder->queues, queue_count) && PFW_RESERVE(reorder->heap, queue_count))
        return reorder;
    pfw_prv_reorder_close(reorder);
    return NULL;
}

void pfw_prv_reorder_close(pfw_prv_reorder *reorder)
{
    if (!reorder)
        return;
    for (size_t i = 0; i < reorder->queues.count; i++) {
        pfw_buffer_free(&reorder->queues.items[i].head);
        pfw_buffer_free(&reorder->queues.items[i].tail);
        free(reorder->queues.items[i].spilled.items);
    }
    if (reorder->file >= 0)
        close(reorder->file);
    free(reorder->queues.items);
    free(reorder->heap.items);
    free(reorder);
}

static pfw_prv_entry_header header_at(const char *entry)
{
    pfw_prv_entry_header header;

    memcpy(&header, entry, sizeof header);
    return header;
}

static bool comes_before(const pfw_prv_entry_header *a, const pfw_prv_entry_header *b)
{
    return a->time != b->time ? a->time < b->time : a->line_number < b->line_number;
}

static void heap_add(pfw_prv_reorder *reorder, pfw_prv_entry_header header)
{
    pfw_prv_entry_header *heap = reorder->heap.items;
    size_t at = reorder->heap.count++;

    for (; at && comes_before(&header, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = header;
}

static void heap_replace_first(pfw_prv_reorder *reorder, pfw_prv_entry_header header)
{
    pfw_prv_entry_header *heap = reorder->heap.items;
    size_t at = 0;

    for (size_t child = 1; child < reorder->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < reorder->heap.count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &header))
            break;
        heap[at] = heap[child];
    }
    heap[at] = header;
}

static pfw_status open_file(pfw_prv_reorder *reorder, pfw_error *error)
{
    char copy[PATH_MAX];

    (void)snprintf(copy, sizeof copy, "%s", reorder->beside);
    reorder->file = pfw_scratch_file(dirname(copy));
    if (reorder->file < 0)
        return pfw_fail_errno(error, "cannot create a scratch file beside %s", reorder->beside);
    return PFW_OK;
}

static pfw_status spill(pfw_prv_reorder *reorder, queue *lines, pfw_error *error)
{
    if (reorder->file < 0)
        PFW_TRY(open_file(reorder, error));
    if (!PFW_PUSH(lines->spilled, (piece){reorder->file_length, lines->tail.length}))
        return pfw_fail_memory(error);
    if (!pfw_write_all(reorder->file, pfw_buffer_bytes(&lines->tail)))
        return pfw_fail_errno(error, "%s: cannot write a scratch file beside it", reorder->beside);
    reorder->file_length += lines->tail.length;
    lines->tail.length = 0;
    return PFW_OK;
}

pfw_status pfw_prv_reorder_add(pfw_prv_reorder *reorder, pfw_bytes entries, pfw_error *error)
{
    while (entries.length) {
        pfw_prv_entry_header header = header_at(entries.data);
        pfw_bytes entry = {entries.data, sizeof header + header.length};
        queue *lines = &reorder->queues.items[header.queue];
        bool is_first = lines->head.length == 0;

        if (header.time < lines->last_time)
            return pfw_fail(error, PFW_BAD_INPUT,
                            "%s:%" PRIu64 ": out of order: its task has a later record before it",
                            reorder->beside, header.line_number);
        lines->last_time = header.time;

        pfw_buffer_add(is_first ? &lines->head : &lines->tail, entry);
        if (lines->head.failed || lines->tail.failed)
            return pfw_fail_memory(error);
        if (is_first)
            heap_add(reorder, header);
        else if (lines->tail.length >= reorder->piece_bytes)
            PFW_TRY(spill(reorder, lines, error));
        entries = pfw_bytes_after(entries, entry.length);
    }
    return PFW_OK;
}

static pfw_status renew_head(const pfw_prv_reorder *reorder, queue *lines, pfw_error *error)
{
    lines->head.length = lines->taken = 0;
    if (lines->first_spilled == lines->spilled.count) {
        pfw_buffer empty = lines->head;

        lines->head = lines->tail;
        lines->tail = empty;
        lines->first_spilled = lines->spilled.count = 0;
        return PFW_OK;
    }

    piece next = lines->spilled.items[lines->first_spilled++];
    char *room = pfw_buffer_room(&lines->head, next.length);
    if (!room)
        return pfw_fail_memory(error);
    if (pfw_read_at(reorder->file, room, next.length, next.offset) != (ssize_t)next.length)
        return pfw_fail_errno(error, "%s: cannot read a scratch file beside it", reorder->beside);
    lines->head.length = next.length;
    return PFW_OK;
}

pfw_status pfw_prv_reorder_drain(pfw_prv_reorder *reorder, uint64_t latest, size_t most_bytes,
                                 pfw_buffer *out, pfw_error *error)
{
    const pfw_prv_entry_header *first = reorder->heap.items;

    while (reorder->heap.count && first->time <= latest && out->length < most_bytes) {
        queue *lines = &reorder->queues.items[first->queue];

        lines->taken += sizeof *first;
        pfw_buffer_add(out, (pfw_bytes){lines->head.data + lines->taken, first->length});
        lines->taken += first->length;
        if (lines->taken == lines->head.length)
            PFW_TRY(renew_head(reorder, lines, error));

        if (lines->head.length)
            heap_replace_first(reorder, header_at(lines->head.data + lines->taken));
        else
            heap_replace_first(reorder, reorder->heap.items[--reorder->heap.count]);
    }
    return pfw_buffer_status(out, error);
}
