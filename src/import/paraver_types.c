#include "import/paraver_types.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/cancel.h"

enum {
    /* Calls that a trace ends in leave a few entries a thread without an exit; steps leave many. */
    OPEN_CALLS_A_THREAD = 32
};

static pfw_bytes key_of(const uint64_t *number)
{
    return (pfw_bytes){(const char *)number, sizeof *number};
}

static bool count_pair(pfw_paraver_types *types, const pfw_prv_pair *pair)
{
    uint32_t id = pfw_dictionary_add(&types->numbers, key_of(&pair->type));

    if (id == PFW_NO_ID || (id == types->by_id.count &&
                            !PFW_PUSH(types->by_id, (pfw_paraver_type){.number = pair->type})))
        return false;
    types->by_id.items[id].zeros += pair->value == 0;
    types->by_id.items[id].others += pair->value != 0;
    return true;
}

static pfw_status count_all(pfw_paraver_types *types, pfw_prv_reader *reader, pfw_prv_batch *batch,
                            const pfw_run_options *run, pfw_error *error)
{
    pfw_prv_record record;
    pfw_prv_pair pair;

    for (;;) {
        PFW_TRY(pfw_check_cancelled(run, error));
        PFW_TRY(pfw_prv_reader_next(reader, batch, error));
        while (pfw_prv_batch_take(batch, &record)) {
            while (record.kind == PFW_PRV_EVENT && pfw_prv_pair_take(&record, &pair)) {
                if (!count_pair(types, &pair))
                    return pfw_fail_memory(error);
            }
        }
    }
}

static pfw_paraver_role role_of(const pfw_paraver_type *type, pfw_wide thread_count)
{
    /* Extrae's own, which need neither labels nor an exit to be known. */
    static const struct {
        uint64_t first;
        uint64_t last;
        pfw_paraver_role role;
    } known[] = {
        /* Samples and callers say where a thread is at one moment, whatever zeros they have. */
        {30000000, 32999999, PFW_PARAVER_COUNTER},
        {70000000, 70000199, PFW_PARAVER_COUNTER},
        {80000000, 80000199, PFW_PARAVER_COUNTER},
        {40000001, 40000003, PFW_PARAVER_CALLS}, /* the application, initialising, flushing */
        {50000001, 50000005, PFW_PARAVER_CALLS}, /* MPI */
        {60000001, 60000002, PFW_PARAVER_CALLS}, /* OpenMP: parallel, work sharing */
        {60000006, 60000007, PFW_PARAVER_STEPS}, /* OpenMP locks: wanted, held, being released */
        {60000018, 60000020, PFW_PARAVER_CALLS}, /* parallel, user and pthread functions */
    };

    for (size_t at = 0; at < PFW_COUNT_OF(known); at++) {
        if (type->number >= known[at].first && type->number <= known[at].last)
            return known[at].role;
    }
    if (!type->has_values || type->zeros == 0 || type->others == 0 ||
        pfw_bytes_starts_with(type->name, "Caller ") ||
        pfw_bytes_starts_with(type->name, "Sampled "))
        return PFW_PARAVER_COUNTER;
    return type->others > type->zeros + thread_count * OPEN_CALLS_A_THREAD ? PFW_PARAVER_STEPS
                                                                           : PFW_PARAVER_CALLS;
}

static bool name_type(pfw_paraver_types *types, pfw_paraver_type *type,
                      const pfw_prv_labels *labels)
{
    char plain[sizeof "type 18446744073709551615"];

    type->labelled = pfw_prv_find_type(labels, type->number);
    if (type->labelled) {
        type->name = type->labelled->label;
        type->has_values = labels->blocks.items[type->labelled->block].value_count > 0;
    }
    if (type->name.length)
        return true;

    (void)snprintf(plain, sizeof plain, "type %" PRIu64, type->number);
    type->name = (pfw_bytes){pfw_arena_copy(&types->names, pfw_bytes_of(plain)), strlen(plain)};
    return type->name.data != NULL;
}

pfw_status pfw_paraver_types_survey(pfw_paraver_types *types, const char *path,
                                    const pfw_prv_labels *labels, const pfw_run_options *run,
                                    pfw_error *error)
{
    pfw_prv_reader *reader;
    pfw_prv_batch batch = {0};
    pfw_wide thread_count = 0;

    PFW_TRY(pfw_prv_reader_open(path, 0, &reader, error));
    for (size_t at = 0; at < reader->header.tasks.count; at++)
        thread_count += reader->header.tasks.items[at].thread_count;

    pfw_status status = count_all(types, reader, &batch, run, error);
    pfw_chunk_free(&batch.chunk);
    pfw_prv_reader_close(reader);
    if (status != PFW_END)
        return status;

    for (size_t at = 0; at < types->by_id.count; at++) {
        pfw_paraver_type *type = &types->by_id.items[at];

        if (!name_type(types, type, labels))
            return pfw_fail_memory(error);
        type->role = role_of(type, thread_count);
    }
    return PFW_OK;
}

void pfw_paraver_types_free(pfw_paraver_types *types)
{
    pfw_dictionary_free(&types->numbers);
    free(types->by_id.items);
    pfw_arena_free(&types->names);
}

const pfw_paraver_type *pfw_paraver_type_of(const pfw_paraver_types *types, uint64_t number)
{
    uint32_t id = pfw_dictionary_find(&types->numbers, key_of(&number));

    return id == PFW_NO_ID ? NULL : &types->by_id.items[id];
}
