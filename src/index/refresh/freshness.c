/* Decides by its bytes what is left of a trace's index when its stamp cannot. Hashing stored bytes
 * is about fifty times faster than indexing them. */
#include <fcntl.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/parallel.h"
#include "index/refresh/sidecar.h"

enum {
    READ_BYTES = 128 << 10,
    /* Trailing extents are indexed again with what follows them, so that appends leave few: those
     * below the first size always, and those below the second if they are not much larger. */
    SMALL_STRETCH_BYTES = 64 << 10,
    LARGE_STRETCH_BYTES = 4 << 20,
    /* Starting a thread costs about as much as hashing this, and opening a file a tenth of it. */
    BYTES_A_THREAD = 512 << 10,
    BYTES_A_FILE = BYTES_A_THREAD / 10,
};

typedef struct {
    pfw_sidecar *sidecar;
    int64_t listed_ns;
    PFW_ARRAY(pfw_slot *) slots;
} checker;

/* A read that fails finds the file changed, and indexing it then tells the cause. */
typedef struct {
    int descriptor;
    pfw_hasher *hasher;
    char *bytes;
} probe;

static bool hash_range(probe *file, uint64_t begin, uint64_t end)
{
    while (begin < end) {
        size_t step = PFW_MIN(end - begin, (uint64_t)READ_BYTES);

        if (pfw_read_at(file->descriptor, file->bytes, step, begin) != (ssize_t)step)
            return false;
        pfw_hasher_add(file->hasher, (pfw_bytes){file->bytes, step});
        begin += step;
    }
    return true;
}

static bool holds_stretches(probe *file, const pfw_trace_record *record)
{
    uint64_t begin = 0;

    for (size_t at = 0; at < record->extent_count; at++) {
        const pfw_extent *extent = &record->extents[at];
        bool is_read = hash_range(file, begin, extent->stretch_end);

        if (pfw_hasher_finish(file->hasher) != extent->stretch_hash || !is_read)
            return false;
        begin = extent->stretch_end;
    }
    return true;
}

static size_t count_extents_to_keep(const pfw_trace_record *record, uint64_t size)
{
    size_t count = record->extent_count;

    for (; count; count--) {
        const pfw_extent *last = &record->extents[count - 1];
        uint64_t stretch = last->stretch_end - (count > 1 ? last[-1].stretch_end : 0);
        bool is_small = stretch < SMALL_STRETCH_BYTES ||
                        (stretch < LARGE_STRETCH_BYTES && stretch < 2 * (size - last->stretch_end));

        if (last->is_resumable && !is_small)
            break;
    }
    return count;
}

static void judge(pfw_slot *slot, bool is_intact)
{
    pfw_trace_record *record = &slot->record;
    uint64_t size = slot->file->stamp.size;

    if (is_intact && size == record->stamp.size) {
        slot->state = PFW_SLOT_READY;
        return;
    }
    slot->state = PFW_SLOT_CHANGED;
    record->extent_count = is_intact ? count_extents_to_keep(record, size) : 0;
}

static pfw_status read_file(pfw_slot *slot, const char *path, pfw_error *error)
{
    probe file = {open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), pfw_hasher_open(),
                  malloc(READ_BYTES)};
    pfw_status status = file.hasher && file.bytes ? PFW_OK : pfw_fail_memory(error);

    if (status == PFW_OK)
        judge(slot, file.descriptor >= 0 && slot->file->stamp.size >= slot->record.stamp.size &&
                        holds_stretches(&file, &slot->record));
    if (file.descriptor >= 0)
        close(file.descriptor);
    pfw_hasher_close(file.hasher);
    free(file.bytes);
    return status;
}

static pfw_status check_slot(void *context, const pfw_task *task, pfw_error *error)
{
    const checker *check = context;
    const pfw_run_options *options = check->sidecar->options;
    pfw_slot *slot = check->slots.items[task->item];
    pfw_trace_record *record = &slot->record;
    pfw_trace_path path;

    PFW_TRY(pfw_check_cancelled(options, error));

    pfw_trace_path_of(check->sidecar->home, record->name, &path);
    if (slot->state == PFW_SLOT_UNCHECKED)
        PFW_TRY(read_file(slot, path.text, error));

    record->stamp = slot->file->stamp;
    record->is_settled = pfw_stamp_is_settled(&record->stamp, check->listed_ns);
    record->is_private = !options->no_index && pfw_has_access_list(path.text);

    /* A stamp that has yet to settle would spare the next reader nothing. */
    slot->is_news |=
        slot->state == PFW_SLOT_CHANGED ||
        (slot->state == PFW_SLOT_READY && record->is_settled && !slot->belies_its_stamp);
    slot->belies_its_stamp &= slot->state == PFW_SLOT_CHANGED;
    return PFW_OK;
}

pfw_status pfw_sidecar_check(pfw_sidecar *sidecar, int64_t listed_ns, pfw_error *error)
{
    checker check = {.sidecar = sidecar, .listed_ns = listed_ns};
    pfw_status status = PFW_OK;
    uint64_t work = 0;

    for (size_t at = 0; at < sidecar->slots.count && status == PFW_OK; at++) {
        pfw_slot *slot = &sidecar->slots.items[at];

        if (slot->state != PFW_SLOT_UNCHECKED && slot->state != PFW_SLOT_NEW) {
            slot->belies_its_stamp = false;
            continue;
        }
        work += BYTES_A_FILE + slot->record.stamp.size;
        if (!PFW_PUSH(check.slots, slot))
            status = pfw_fail_memory(error);
    }

    if (status == PFW_OK && check.slots.count) {
        uint64_t threads =
            PFW_MIN(work / BYTES_A_THREAD + 1, pfw_thread_count(sidecar->options->threads));

        status = pfw_parallel((unsigned)threads, check.slots.count, check_slot, &check, error);
    }
    free((void *)check.slots.items);
    return status;
}
