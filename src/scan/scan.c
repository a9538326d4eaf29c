/* A scan goes in waves: plan some extents on all threads, then read their chunks on all threads.
 * So memory stays flat, and an answer that is complete early plans no further. */
#include "scan/scan.h"

#include "model/run.h"
#include "scan/chunk_reader.h"

enum {
    FIRST_WAVE_CHUNKS = 4096,
    LARGEST_WAVE_CHUNKS = 16384,
    CHUNKS_AN_EXTENT = 16, /* what opening an extent costs, in chunks planned */
    /* Starting a thread takes about as long as planning these chunks, or decoding these lines. */
    CHUNKS_A_THREAD = 512,
    LINES_A_THREAD = 16384,
    LINES_A_CHUNK = 1024,
};

typedef struct {
    pfw_inquiry question;
    unsigned threads;
    pfw_chunk_reader *readers;
    pfw_candidates candidates;

    /* The wave in hand. */
    pfw_candidate *wave;
    PFW_ARRAY(pfw_extent_plan) plans;
    PFW_ARRAY(const pfw_chunk_task *) tasks;
} scanner;

static unsigned threads_for(const scanner *scan, uint64_t work, uint64_t work_a_thread)
{
    return (unsigned)PFW_MIN(scan->threads, work / work_a_thread + 1);
}

static pfw_status find_promise(void *context, const pfw_task *task, pfw_error *error)
{
    scanner *scan = context;

    PFW_TRY(pfw_run_check_cancelled(scan->question.run, error));
    return pfw_plan_promise(&scan->readers[task->worker].judge, &scan->candidates.items[task->item],
                            error);
}

/* Where order is free and a wave has many extents, one chunk is best read at once: its plan is
 * still in the cache, and its memory serves the next. */
static bool is_read_at_once(const scanner *scan, const pfw_extent_plan *plan)
{
    const pfw_consumer *consumer = scan->question.consumer;

    return plan->tasks.count == 1 && !consumer->is_ordered && !consumer->priority &&
           scan->plans.count * CHUNKS_AN_EXTENT >= CHUNKS_A_THREAD;
}

static pfw_status plan_extent(void *context, const pfw_task *task, pfw_error *error)
{
    scanner *scan = context;
    pfw_chunk_reader *reader = &scan->readers[task->worker];
    pfw_extent_plan *plan = &scan->plans.items[task->item];

    PFW_TRY(pfw_run_check_cancelled(scan->question.run, error));
    PFW_TRY(pfw_plan_extent(&reader->judge, &scan->wave[task->item], plan, error));
    if (!is_read_at_once(scan, plan))
        return PFW_OK;

    PFW_TRY(pfw_chunk_reader_run(reader, plan->tasks.items, task, error));
    pfw_extent_plan_free(plan);
    return PFW_OK;
}

static pfw_status read_chunk(void *context, const pfw_task *task, pfw_error *error)
{
    scanner *scan = context;

    PFW_TRY(pfw_run_check_cancelled(scan->question.run, error));
    return pfw_chunk_reader_run(&scan->readers[task->worker], scan->tasks.items[task->item], task,
                                error);
}

static int promise_then_place(int64_t first_promise, uint64_t first_place, int64_t second_promise,
                              uint64_t second_place)
{
    if (first_promise != second_promise)
        return first_promise > second_promise ? -1 : 1;
    return PFW_COMPARE(first_place, second_place);
}

static int best_candidate_first(const void *a, const void *b)
{
    const pfw_candidate *first = a;
    const pfw_candidate *second = b;

    return promise_then_place(first->promise, first->first_chunk, second->promise,
                              second->first_chunk);
}

static int best_task_first(const void *a, const void *b)
{
    const pfw_chunk_task *first = *(const pfw_chunk_task *const *)a;
    const pfw_chunk_task *second = *(const pfw_chunk_task *const *)b;

    return promise_then_place(first->promise, first->number, second->promise, second->number);
}

static pfw_status read_planned(scanner *scan, pfw_error *error)
{
    uint64_t lines = 0;

    scan->tasks.count = 0;
    for (size_t at = 0; at < scan->plans.count; at++) {
        const pfw_extent_plan *plan = &scan->plans.items[at];

        for (size_t task = 0; task < plan->tasks.count; task++) {
            lines += plan->tasks.items[task].node.lines + LINES_A_CHUNK;
            if (!PFW_PUSH(scan->tasks, &plan->tasks.items[task]))
                return pfw_fail_memory(error);
        }
    }
    if (scan->question.consumer->priority && scan->tasks.count)
        qsort(scan->tasks.items, scan->tasks.count, sizeof(pfw_chunk_task *), best_task_first);
    return pfw_parallel(threads_for(scan, lines, LINES_A_THREAD), scan->tasks.count, read_chunk,
                        scan, error);
}

/* Takes candidates from *next until they come to about this many chunks. */
static pfw_status run_wave(scanner *scan, size_t *next, uint64_t wanted_chunks, pfw_error *error)
{
    uint64_t chunks = 0;
    size_t count = 0;

    scan->wave = &scan->candidates.items[*next];
    for (; chunks < wanted_chunks && *next + count < scan->candidates.count; count++)
        chunks += scan->wave[count].extent->chunks + CHUNKS_AN_EXTENT;
    *next += count;

    scan->plans.count = 0;
    if (!PFW_EXTEND(scan->plans, count))
        return pfw_fail_memory(error);

    pfw_status status =
        pfw_parallel(threads_for(scan, chunks, CHUNKS_A_THREAD), count, plan_extent, scan, error);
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

    /* The most promising extent goes first, alone: it sets the bar that the others must clear. */
    if (scan->question.consumer->priority && count > 1) {
        PFW_TRY(pfw_parallel(threads_for(scan, count * CHUNKS_AN_EXTENT, CHUNKS_A_THREAD), count,
                             find_promise, scan, error));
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

    if (scan->question.consumer->priority && count) {
        for (size_t at = 0; at < count; at++)
            candidates[at].promise = 0;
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

static pfw_status run_scan(scanner *scan, const pfw_selection *selection, pfw_error *error)
{
    pfw_inquiry *question = &scan->question;

    if (question->run->index.has_failed)
        return pfw_fail(error, PFW_CHANGED, "the index could not be rebuilt");
    for (size_t at = 0; at < question->consumer->field_count; at++)
        question->consumer_fields |= PFW_FIELD_BIT(question->consumer->fields[at].id);
    for (unsigned worker = 0; worker < scan->threads; worker++)
        scan->readers[worker].judge = (pfw_judge){.question = question, .worker = worker};

    question->filter.window_rule = question->consumer->window_rule;
    PFW_TRY(pfw_filter_bind(&question->filter, question->run, selection, error));
    PFW_TRY(pfw_plan_candidates(&scan->readers[0].judge, &scan->candidates, error));
    return run_waves(scan, error);
}

pfw_status pfw_scan(pfw_run *run, const pfw_selection *selection, const pfw_consumer *consumer,
                    pfw_query_stats *stats, pfw_error *error)
{
    scanner scan = {.question = {.run = run,
                                 .consumer = consumer,
                                 .pool = pfw_text_list_of_pool(run->texts, true)},
                    .threads = run->options.threads,
                    .readers = calloc(run->options.threads, sizeof(pfw_chunk_reader))};

    if (!scan.readers)
        return pfw_fail_memory(error);

    pfw_status status = run_scan(&scan, selection, error);
    count_files(&scan, &stats->files);
    for (unsigned worker = 0; worker < scan.threads; worker++) {
        add_stats(stats, &scan.readers[worker].judge.stats);
        pfw_chunk_reader_free(&scan.readers[worker]);
    }

    pfw_filter_free(&scan.question.filter);
    free(scan.readers);
    free(scan.candidates.items);
    free(scan.plans.items);
    free(scan.tasks.items);
    return status == PFW_END ? PFW_OK : status;
}
