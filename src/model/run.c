#include "model/run.h"

#include "base/cancel.h"
#include "base/parallel.h"
#include "base/peers.h"
#include "trace/own_names.h"

static void close_paths(pfw_run *run)
{
    if (run->paths)
        pfw_path_dictionary_close(run->paths);
    run->paths = NULL;
}

static void close_cached(pfw_run *run)
{
    for (pfw_cached *cached = run->cached; cached < run->cached + PFW_CACHED_COUNT; cached++) {
        if (cached->value)
            cached->close(cached->value);
        cached->value = NULL;
    }
}

pfw_status pfw_run_forget_names(pfw_run *run, pfw_error *error)
{
    close_cached(run);
    close_paths(run);
    pfw_names_close(run->names);
    run->names = pfw_names_open(run);
    pfw_ranks_close(run->ranks);
    run->ranks = pfw_ranks_open();
    return run->names && run->ranks ? PFW_OK : pfw_fail_memory(error);
}

/* Options are read long after the caller's strings are gone. */
static bool keep_option(pfw_run *run, const char **option)
{
    const char *given = *option;

    if (given)
        *option = pfw_arena_copy(&run->storage, pfw_bytes_of(given));
    return !given || *option;
}

/* A rank that follows has the shifts of rank 0, which may have estimated them. */
static pfw_status open_index(pfw_run *run, const char *const *paths, size_t path_count,
                             pfw_error *error)
{
    bool follows = run->options.peers && run->options.peers->rank;

    if (!follows)
        PFW_TRY(pfw_shifts_parse(&run->shifts, run->options.shifts, error));
    run->options.shifts = NULL;
    PFW_TRY(pfw_index_open(&run->index, paths, path_count, &run->options, error));
    if (follows)
        PFW_TRY(pfw_shifts_parse(&run->shifts, run->index.shifts, error));

    /* Shifts are the first to read the pages of a catalog that is trusted. */
    pfw_status status = pfw_run_apply_shifts(run, error);
    return status == PFW_DAMAGED && !follows ? pfw_run_recover(run, status, error) : status;
}

static pfw_status load(pfw_run *run, const char *const *paths, size_t path_count, pfw_error *error)
{
    PFW_TRY(pfw_own_names_check(run->options.phases, error));
    run->texts = pfw_texts_open();
    if (!run->texts || !keep_option(run, &run->options.index_dir) ||
        !keep_option(run, &run->options.phases))
        return pfw_fail_memory(error);
    PFW_TRY(open_index(run, paths, path_count, error));
    return pfw_run_forget_names(run, error);
}

pfw_status pfw_run_open(const char *const *paths, size_t path_count, const pfw_run_options *options,
                        pfw_run **opened, pfw_error *error)
{
    pfw_run *run = calloc(1, sizeof *run);

    *opened = NULL;
    if (!run)
        return pfw_fail_memory(error);
    pthread_mutex_init(&run->lock, NULL);
    if (options)
        run->options = *options;
    run->options.threads = pfw_thread_count(run->options.threads);

    pfw_status status = load(run, paths, path_count, error);
    if (status == PFW_OK)
        *opened = run;
    else
        pfw_run_close(run);
    return status;
}

void pfw_run_close(pfw_run *run)
{
    if (!run)
        return;
    close_cached(run);
    close_paths(run);
    pfw_names_close(run->names);
    pfw_ranks_close(run->ranks);
    pfw_index_close(&run->index);
    pfw_shifts_free(&run->shifts);
    pfw_texts_close(run->texts);
    pfw_arena_free(&run->storage);
    free(run->trace_of_text.items);
    free(run);
}

pfw_status pfw_run_recover(pfw_run *run, pfw_status cause, pfw_error *error)
{
    pfw_status status = pfw_index_recover(&run->index, cause, error);
    pfw_status forgot = pfw_run_forget_names(run, error);

    if (status == PFW_OK && forgot == PFW_OK) {
        status = pfw_run_apply_shifts(run, error);
        run->index.has_failed = status != PFW_OK;
    }
    return forgot == PFW_OK ? status : forgot;
}

pfw_status pfw_run_shift(pfw_run *run, const char *shifts, pfw_error *error)
{
    pfw_shifts old = run->shifts;

    run->shifts = (pfw_shifts){0};

    pfw_status status = pfw_shifts_parse(&run->shifts, shifts, error);
    if (status == PFW_OK)
        status = pfw_run_apply_shifts(run, error);
    pfw_shifts_free(status == PFW_OK ? &old : &run->shifts);
    if (status != PFW_OK)
        run->shifts = old;
    close_cached(run);
    return status;
}

const void *pfw_run_cached(pfw_run *run, pfw_cached_id id)
{
    pthread_mutex_lock(&run->lock);
    const void *value = run->cached[id].value;
    pthread_mutex_unlock(&run->lock);
    return value;
}

const void *pfw_run_cache(pfw_run *run, pfw_cached_id id, pfw_cached cached)
{
    pthread_mutex_lock(&run->lock);
    if (run->cached[id].value)
        cached.close(cached.value);
    else
        run->cached[id] = cached;
    pthread_mutex_unlock(&run->lock);
    return pfw_run_cached(run, id);
}

const pfw_run_facts *pfw_run_describe(const pfw_run *run)
{
    return &run->index.facts;
}

void pfw_run_problems(const pfw_run *run, pfw_problem_visitor *visit, void *context)
{
    pfw_index_problems(&run->index, visit, context);
}

pfw_texts *pfw_run_texts(pfw_run *run)
{
    return run->texts;
}

pfw_status pfw_run_check_cancelled(const pfw_run *run, pfw_error *error)
{
    if (run->is_stopping)
        return pfw_fail(error, PFW_CANCELLED, "interrupted");
    return pfw_check_cancelled(&run->options, error);
}

const char *pfw_run_trace_path(const pfw_run *run, size_t trace, pfw_buffer *path)
{
    path->length = 0;
    pfw_buffer_add_text(path, run->index.traces.items[trace].folder->prefix);
    pfw_buffer_add_text(path, pfw_run_record(run, trace)->name);
    return pfw_buffer_string(path);
}

pfw_cell pfw_run_trace_cell(pfw_run *run, size_t trace)
{
    const pfw_listing *listing = &run->index.listing;
    bool is_one_folder = listing->folders.count == 1 && listing->folders.items[0].is_whole;
    pfw_buffer path = {0};
    const char *name =
        is_one_folder ? pfw_run_record(run, trace)->name : pfw_run_trace_path(run, trace, &path);
    pfw_cell cell = name ? pfw_texts_add(run->texts, pfw_bytes_of(name)) : PFW_MISSING;

    pfw_buffer_free(&path);
    pthread_mutex_lock(&run->lock);
    if (cell != PFW_MISSING && PFW_EXTEND(run->trace_of_text, pfw_text_number(cell) + 1))
        run->trace_of_text.items[pfw_text_number(cell)] = trace;
    else
        cell = PFW_MISSING;
    pthread_mutex_unlock(&run->lock);
    return cell;
}

size_t pfw_run_trace_of(pfw_run *run, pfw_cell cell)
{
    pthread_mutex_lock(&run->lock);
    size_t trace = run->trace_of_text.items[pfw_text_number(cell)];
    pthread_mutex_unlock(&run->lock);
    return trace;
}

pfw_cell pfw_run_path_cell(pfw_run *run, size_t trace)
{
    return run->index.traces.items[trace].folder->is_whole ? pfw_run_folder_cell(run, trace)
                                                           : pfw_run_trace_cell(run, trace);
}

pfw_status pfw_run_trace_table(const pfw_run *run, size_t trace, pfw_extent_table table,
                               pfw_codec *codec, pfw_buffer *into, pfw_error *error)
{
    const pfw_trace_record *record = pfw_run_record(run, trace);
    pfw_head head = {0};
    pfw_buffer later = {0};
    pfw_status status = PFW_OK;

    into->length = 0;
    for (size_t at = 0; status == PFW_OK && at < record->extent_count; at++) {
        status = pfw_head_read(&head, &record->extents[at], error);
        if (status == PFW_OK)
            status = pfw_head_table(&head, table, codec, at ? &later : into, error);
        pfw_buffer_add(into, pfw_buffer_bytes(&later));
    }
    pfw_head_free(&head);
    pfw_buffer_free(&later);
    return status == PFW_OK ? pfw_buffer_status(into, error) : status;
}
