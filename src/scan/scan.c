/* A scan goes in waves: plan some extents on all threads, then read their chunks on all threads.
 * So memory stays flat, and an answer that is complete early plans no further. */
#include "scan/scan.h"

#include "model/run.h"
#include "scan/derived_columns.h"
#include "scan/path_tests.h"
#include "scan/planner.h"

enum {
    FIRST_WAVE_CHUNKS = 4096,
    LARGEST_WAVE_CHUNKS = 16384,
    /* For each thread, a wave ends once its plans take these bytes, or its extents' maps have these
     * files. */
    WAVE_BYTES = 128 << 10,
    WAVE_FILES = 256 << 10,
    ORDERED_WAVE_FILES = 128 << 10,
    CHUNKS_AN_EXTENT = 16, /* what opening an extent costs, in chunks planned */
    /* Starting a thread takes about as long as planning these chunks, or reading these rows. */
    CHUNKS_A_THREAD = 512,
    ROWS_A_THREAD = 32768,
    ROWS_A_CHUNK = 1024,
    ROWS_A_TEXT = 1 << 20, /* inflating a chunk */
};

typedef struct {
    pfw_scan_context context;
    unsigned threads;
    pfw_worker *workers;
    pfw_candidates candidates;

    /* The current wave. */
    pfw_candidate *wave;
    PFW_ARRAY(pfw_extent_plan) plans;
    size_t planned; /* of those */
    size_t planned_bytes;
    PFW_ARRAY(const pfw_node_task *) tasks;
} scanner;

static unsigned threads_for(const scanner *scan, uint64_t work, uint64_t work_a_thread)
{
    return (unsigned)PFW_MIN(scan->threads, work / work_a_thread + 1);
}

static pfw_status find_priority(void *context, const pfw_task *task, pfw_error *error)
{
    scanner *scan = context;
    pfw_worker *worker = &scan->workers[task->worker];

    PFW_TRY(pfw_worker_begin(worker, task, error));
    return pfw_plan_priority(worker, &scan->candidates.items[task->item], error);
}

/* A task takes the next extent, and not its own, so that those planned leave no gap. */
static pfw_status plan_extent(void *context, const pfw_task *task, pfw_error *error)
{
    scanner *scan = context;
    pfw_worker *worker = &scan->workers[task->worker];
    const pfw_consumer *consumer = scan->context.consumer;
    bool may_read = !consumer->is_ordered && !consumer->priority &&
                    scan->plans.count * CHUNKS_AN_EXTENT >= CHUNKS_A_THREAD;

    if (__atomic_load_n(&scan->planned_bytes, __ATOMIC_RELAXED) >=
        (size_t)scan->threads * WAVE_BYTES)
        return PFW_OK;

    size_t next = __atomic_fetch_add(&scan->planned, 1, __ATOMIC_RELAXED);
    pfw_extent_plan *plan = &scan->plans.items[next];

    PFW_TRY(pfw_worker_begin(worker, task, error));
    PFW_TRY(pfw_plan_extent(worker, &scan->wave[next], may_read, plan, error));
    __atomic_fetch_add(&scan->planned_bytes, plan->task_bytes, __ATOMIC_RELAXED);
    return PFW_OK;
}

/* An extent's last task frees the texts that its tasks have read. */
static pfw_status read_node(void *context, const pfw_task *task, pfw_error *error)
{
    scanner *scan = context;
    pfw_worker *worker = &scan->workers[task->worker];
    const pfw_node_task *node = scan->tasks.items[task->item];
    pfw_extent_plan *plan = (pfw_extent_plan *)node->view;
    size_t task_count = plan->tasks.count;

    PFW_TRY(pfw_worker_begin(worker, task, error));
    PFW_TRY(pfw_read_node(worker, node, error));
    if (__atomic_add_fetch(&plan->tasks_done, 1, __ATOMIC_ACQ_REL) == task_count)
        pfw_extent_plan_free(plan);
    return PFW_OK;
}

static int priority_then_place(int64_t first_priority, uint64_t first_place,
                               int64_t second_priority, uint64_t second_place)
{
    if (first_priority != second_priority)
        return first_priority > second_priority ? -1 : 1;
    return PFW_COMPARE(first_place, second_place);
}

static int best_candidate_first(const void *a, const void *b)
{
    const pfw_candidate *first = a;
    const pfw_candidate *second = b;

    return priority_then_place(first->priority, first->first_chunk, second->priority,
                               second->first_chunk);
}

static int best_task_first(const void *a, const void *b)
{
    const pfw_node_task *first = *(const pfw_node_task *const *)a;
    const pfw_node_task *second = *(const pfw_node_task *const *)b;

    return priority_then_place(first->priority, first->first_chunk, second->priority,
                               second->first_chunk);
}

static pfw_status read_planned(scanner *scan, pfw_error *error)
{
    uint64_t rows_a_chunk = scan->context.consumer->wants_lines ? ROWS_A_TEXT : ROWS_A_CHUNK;
    uint64_t rows = 0;

    scan->tasks.count = 0;
    for (size_t at = 0; at < scan->plans.count; at++) {
        const pfw_extent_plan *plan = &scan->plans.items[at];

        for (size_t task = 0; task < plan->tasks.count; task++) {
            const pfw_node_task *node = &plan->tasks.items[task];

            rows += node->rows + node->node.chunks * rows_a_chunk;
            if (!PFW_PUSH(scan->tasks, node))
                return pfw_fail_memory(error);
        }
    }
    if (scan->context.consumer->priority && scan->tasks.count)
        qsort(scan->tasks.items, scan->tasks.count, sizeof(pfw_node_task *), best_task_first);
    return pfw_parallel(threads_for(scan, rows, ROWS_A_THREAD), scan->tasks.count, read_node, scan,
                        error);
}

/* Planning then reads little but the summaries of row groups. */
static bool plans_quickly(const pfw_scan_context *context)
{
    const pfw_consumer *consumer = context->consumer;

    return !consumer->is_ordered && !consumer->wants_lines &&
           context->consumer_fields < PFW_FIELD_BIT(PFW_FIELD_TID) &&
           !(context->fields & PFW_FIELD_BIT(PFW_FIELD_FILE));
}

/* Takes candidates from *next until they come to about this many chunks. */
static pfw_status run_wave(scanner *scan, size_t *next, uint64_t wanted_chunks, pfw_error *error)
{
    uint64_t chunks = 0;
    uint64_t file_count = 0;
    uint64_t most_files = (uint64_t)scan->threads *
                          (scan->context.consumer->is_ordered ? ORDERED_WAVE_FILES : WAVE_FILES);
    size_t count = 0;

    scan->wave = &scan->candidates.items[*next];
    for (; chunks < wanted_chunks && *next + count < scan->candidates.count; count++) {
        const pfw_candidate *candidate = &scan->wave[count];
        pfw_extent_files files;

        PFW_TRY(pfw_extent_files_open(&files, &scan->context, NULL, candidate->trace,
                                      candidate->extent, error));
        file_count += files.place.file_count;
        if (count && file_count > most_files)
            break;
        chunks += candidate->extent->chunks + CHUNKS_AN_EXTENT;
    }

    scan->plans.count = scan->planned = scan->planned_bytes = 0;
    if (!PFW_EXTEND(scan->plans, count))
        return pfw_fail_memory(error);

    uint64_t work = plans_quickly(&scan->context) ? chunks / 8 + count * CHUNKS_AN_EXTENT : chunks;
    pfw_status status =
        pfw_parallel(threads_for(scan, work, CHUNKS_A_THREAD), count, plan_extent, scan, error);
    *next += scan->planned;
    if (status == PFW_OK)
        status = read_planned(scan, error);

    for (size_t at = 0; at < count; at++)
        pfw_extent_plan_free(&scan->plans.items[at]);
    return status;
}

static pfw_status run_waves(scanner *scan, pfw_error *error)
{
    size_t count = scan->candidates.count;
    size_t next = 0;

    /* The extent of highest priority goes first, alone, since its events may rule out the others.
     */
    if (scan->context.consumer->priority && count > 1) {
        PFW_TRY(pfw_parallel(threads_for(scan, count * CHUNKS_AN_EXTENT, CHUNKS_A_THREAD), count,
                             find_priority, scan, error));
        qsort(scan->candidates.items, count, sizeof(pfw_candidate), best_candidate_first);
        PFW_TRY(run_wave(scan, &next, 1, error));
    }

    uint64_t largest = PFW_MAX((uint64_t)LARGEST_WAVE_CHUNKS, (uint64_t)scan->threads * 2048);
    for (uint64_t chunks = FIRST_WAVE_CHUNKS; next < count; chunks = PFW_MIN(2 * chunks, largest))
        PFW_TRY(run_wave(scan, &next, chunks, error));
    return PFW_OK;
}

static void count_files(scanner *scan, pfw_plan_level *files)
{
    pfw_candidate *candidates = scan->candidates.items;
    size_t count = scan->candidates.count;
    pfw_outcome outcome = PFW_OUTCOME_BY_SUMMARY;

    if (scan->context.consumer->priority && count) {
        for (size_t at = 0; at < count; at++)
            candidates[at].priority = 0;
        qsort(candidates, count, sizeof *candidates, best_candidate_first);
    }
    for (size_t at = 0; at < count; at++) {
        outcome = PFW_MAX(outcome, candidates[at].outcome);
        if (at + 1 == count || candidates[at + 1].trace != candidates[at].trace) {
            pfw_outcome_count(files, outcome, 1);
            outcome = PFW_OUTCOME_BY_SUMMARY;
        }
    }
}

static void add_level(pfw_plan_level *into, const pfw_plan_level *from)
{
    into->total += from->total;
    into->skipped_by_summary += from->skipped_by_summary;
    into->skipped_by_bloom += from->skipped_by_bloom;
    into->whole += from->whole;
}

static void add_stats(pfw_query_stats *into, const pfw_query_stats *from)
{
    into->left_out += from->left_out;
    add_level(&into->files, &from->files);
    add_level(&into->chunks, &from->chunks);
    into->decoded_chunks += from->decoded_chunks;
    into->inflated_chunks += from->inflated_chunks;
    into->inflated_bytes += from->inflated_bytes;
    into->index_bytes_read += from->index_bytes_read;
}

static pfw_status derive_columns(scanner *scan, pfw_error *error)
{
    pfw_scan_context *context = &scan->context;
    size_t count = scan->candidates.count;

    if (!count || !pfw_derived_are_needed(context))
        return PFW_OK;

    pfw_extent_place *extents = calloc(count, sizeof *extents);
    if (!extents)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++)
        extents[at] =
            (pfw_extent_place){scan->candidates.items[at].trace, scan->candidates.items[at].extent};

    pfw_derived_demand demand = {extents, count, &context->filter, context->consumer->traces};
    pfw_status status = pfw_derived_find_columns(context, &demand, error);

    free(extents);
    return status;
}

static pfw_status run_scan(scanner *scan, pfw_error *error)
{
    pfw_scan_context *context = &scan->context;

    for (unsigned worker = 0; worker < scan->threads; worker++)
        scan->workers[worker].context = context;

    PFW_TRY(pfw_plan_candidates(&scan->workers[0], &scan->candidates, error));
    PFW_TRY(derive_columns(scan, error));
    if (scan->candidates.count && context->fields & PFW_FIELD_BIT(PFW_FIELD_FILE)) {
        PFW_TRY(pfw_run_paths_get(context->run, &context->paths, error));
        PFW_TRY(pfw_test_paths(&context->filter, &context->paths->dictionary, context->run, error));
    }
    return run_waves(scan, error);
}

pfw_status pfw_scan(pfw_run *run, const pfw_selection *selection, const pfw_consumer *consumer,
                    pfw_query_stats *stats, pfw_error *error)
{
    scanner scan = {.threads = run->options.threads,
                    .workers = calloc(run->options.threads, sizeof(pfw_worker))};

    if (!scan.workers)
        return pfw_fail_memory(error);

    pfw_status status = pfw_scan_context_open(&scan.context, run, selection, consumer, error);
    if (status == PFW_OK)
        status = run_scan(&scan, error);
    count_files(&scan, &stats->files);
    for (unsigned worker = 0; worker < scan.threads; worker++) {
        add_stats(stats, &scan.workers[worker].stats);
        pfw_worker_free(&scan.workers[worker]);
    }

    pfw_scan_context_close(&scan.context);
    free(scan.workers);
    free(scan.candidates.items);
    free(scan.plans.items);
    free(scan.tasks.items);
    return status == PFW_END ? PFW_OK : status;
}
