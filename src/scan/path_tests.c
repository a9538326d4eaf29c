#include "scan/path_tests.h"

#include "base/parallel.h"

enum {
    TASK_PATHS = 1024,
    PATHS_A_THREAD = 8192, /* starting one takes about as long as a third of these */
};

typedef struct {
    uint64_t first;
    uint64_t end;
} path_range;

typedef struct {
    pfw_path_cursor cursor;
    pfw_memo memo;
    char apart[PFW_CACHE_LINE];
} worker;

/* One test on one table. */
typedef struct {
    const pfw_run *run;
    worker *workers;
    const pfw_path_table *table;
    const pfw_test *test;
    pfw_passing_paths *passing;
    bool *batches;
    PFW_ARRAY(path_range) ranges; /* outside which no path passes */
    PFW_ARRAY(path_range) tasks;
} tester;

static pfw_status add_range(tester *self, pfw_bytes text, bool is_prefix, pfw_error *error)
{
    pfw_path_cursor *cursor = &self->workers[0].cursor;
    path_range range = {.first = self->table->root.first_number};

    PFW_TRY(pfw_path_search(cursor, self->table, text, false, &range.first, error));
    range.end = PFW_MIN(range.first + !is_prefix, pfw_path_table_end(self->table));
    if (is_prefix)
        PFW_TRY(pfw_path_search(cursor, self->table, text, true, &range.end, error));
    return PFW_PUSH(self->ranges, range) ? PFW_OK : pfw_fail_memory(error);
}

/* The plain bytes after a regex's ^, without the last, which what follows may make optional. */
static pfw_bytes regex_prefix(pfw_bytes regex)
{
    if (!pfw_bytes_starts_with(regex, "^") || memchr(regex.data, '|', regex.length))
        return PFW_LITERAL("");

    size_t plain = strcspn(regex.data + 1, "\\.[](){}*+?^$");
    return (pfw_bytes){regex.data + 1, plain - (plain > 0)};
}

static pfw_status find_ranges(tester *self, pfw_error *error)
{
    enum {
        PATHS_A_SEARCH = 256
    };
    const pfw_test *test = self->test;
    const pfw_expression *expression = test->expression;
    const pfw_path_root *root = &self->table->root;

    /* A later name of a path that has several is not in order. */
    if (root->has_bars)
        return add_range(self, PFW_LITERAL(""), true, error);
    if (test->op == PFW_OP_COMPARE && expression->orders == PFW_EQUAL)
        return add_range(self, expression->text, false, error);
    if (test->op == PFW_OP_REGEX)
        return add_range(self, regex_prefix(expression->text), true, error);

    if (test->op == PFW_OP_IN && expression->set->keys.count <= root->path_count / PATHS_A_SEARCH) {
        for (size_t at = 0; at < expression->set->keys.count; at++)
            PFW_TRY(add_range(self, expression->set->keys.items[at], false, error));
        return PFW_OK;
    }
    for (size_t at = 0; at < test->pattern_count; at++) {
        const pfw_pattern *pattern = &test->patterns[at];
        size_t length = pattern->is_glob ? strcspn(pattern->text, "*?[\\") : pattern->length;

        PFW_TRY(add_range(self, (pfw_bytes){pattern->text, length}, pattern->is_glob, error));
    }
    return test->pattern_count ? PFW_OK : add_range(self, PFW_LITERAL(""), true, error);
}

static int by_first(const void *a, const void *b)
{
    return PFW_COMPARE(((const path_range *)a)->first, ((const path_range *)b)->first);
}

/* Cuts the ranges into tasks that do not overlap. False if memory is short. */
static bool list_tasks(tester *self, uint64_t *path_count)
{
    uint64_t next = 0;

    if (self->ranges.count)
        qsort(self->ranges.items, self->ranges.count, sizeof(path_range), by_first);
    for (size_t at = 0; at < self->ranges.count; at++) {
        path_range range = self->ranges.items[at];

        for (next = PFW_MAX(next, range.first); next < range.end;) {
            path_range task = {next, PFW_MIN(next + TASK_PATHS, range.end)};

            if (!PFW_PUSH(self->tasks, task))
                return false;
            *path_count += task.end - task.first;
            next = task.end;
        }
    }
    return true;
}

static void note_batches(const tester *self, pfw_wire batches)
{
    uint64_t count = self->table->root.batch_count;
    uint64_t batch = 0;

    for (bool has_more = true; has_more;) {
        has_more = count > 1 && pfw_path_batches_next(&batches, &batch);
        if (batch < count && !__atomic_load_n(&self->batches[batch], __ATOMIC_RELAXED))
            __atomic_store_n(&self->batches[batch], true, __ATOMIC_RELAXED);
    }
}

static pfw_status run_task(void *context, const pfw_task *task, pfw_error *error)
{
    const tester *self = context;
    worker *own = &self->workers[task->worker];
    path_range range = self->tasks.items[task->item];
    uint64_t passed = 0;

    PFW_TRY(pfw_run_check_cancelled(self->run, error));
    for (uint64_t number = range.first; number < range.end; number++) {
        PFW_TRY(pfw_path_seek(&own->cursor, self->table, number, error));
        if (!pfw_test_text(self->test, pfw_buffer_bytes(&own->cursor.path), &own->memo))
            continue;
        __atomic_fetch_or(&self->passing->bits[number / 64], UINT64_C(1) << number % 64,
                          __ATOMIC_RELAXED);
        note_batches(self, own->cursor.batches);
        passed++;
    }
    __atomic_add_fetch(&self->passing->count, passed, __ATOMIC_RELAXED);
    return pfw_memo_status(&own->memo, error);
}

static pfw_status test_table(tester *self, pfw_error *error)
{
    uint64_t path_count = 0;

    self->ranges.count = self->tasks.count = 0;
    PFW_TRY(find_ranges(self, error));
    if (!list_tasks(self, &path_count))
        return pfw_fail_memory(error);

    uint64_t threads = PFW_MIN(self->run->options.threads, path_count / PATHS_A_THREAD + 1);
    return pfw_parallel((unsigned)threads, self->tasks.count, run_task, self, error);
}

static pfw_status run_test(tester *self, pfw_filter *filter, const pfw_path_dictionary *dictionary,
                           pfw_error *error)
{
    pfw_passing_paths *passing = &filter->passing_paths[self->test->number];

    /* Pages of a large allocation take no memory until a path in them passes. */
    passing->bits = calloc(pfw_path_dictionary_count(dictionary) / 64 + 1, sizeof(uint64_t));
    self->passing = passing;
    for (size_t at = 0; at < PFW_PATH_TABLES; at++) {
        self->table = &dictionary->tables[at];
        self->batches = pfw_arena_array(&filter->storage, self->table->root.batch_count + 1, 1);
        if (!passing->bits || !self->batches)
            return pfw_fail_memory(error);
        if (at == PFW_PATHS_BASE)
            passing->base_batches = self->batches;
        PFW_TRY(test_table(self, error));
    }
    return PFW_OK;
}

pfw_status pfw_test_paths(pfw_filter *filter, const pfw_path_dictionary *dictionary,
                          const pfw_run *run, pfw_error *error)
{
    tester self = {run, .workers = calloc(run->options.threads, sizeof(worker))};

    filter->passing_paths =
        pfw_arena_array(&filter->storage, filter->numbered.count, sizeof *filter->passing_paths);

    pfw_status status = self.workers && filter->passing_paths ? PFW_OK : pfw_fail_memory(error);
    for (size_t at = 0; status == PFW_OK && at < filter->numbered.count; at++) {
        self.test = filter->numbered.items[at];
        if (self.test->field == PFW_FIELD_FILE)
            status = run_test(&self, filter, dictionary, error);
    }

    for (size_t at = 0; self.workers && at < run->options.threads; at++) {
        pfw_path_cursor_free(&self.workers[at].cursor);
        pfw_memo_free(&self.workers[at].memo);
    }
    free(self.workers);
    free(self.ranges.items);
    free(self.tasks.items);
    return status;
}
