#include "write/export.h"

#include "base/parallel.h"
#include "exec/plan.h"
#include "exec/rows.h"
#include "write/dialect.h"

enum {
    PIECES_IN_A_FILE = 16 /* so a file of a split is at most this share short of its size */
};

typedef struct {
    pfw_text_span span;
    size_t first_need;
    size_t need_end;
} event_piece;

/* Where a process, and its pid, were last met by a worker. */
typedef struct {
    uint64_t piece;
    size_t need;
    uint64_t pid_piece;
    int64_t pid_unit_ns;
} last_use;

typedef struct {
    pfw_event_writer writer;
    PFW_ARRAY(event_piece) pieces;
    PFW_ARRAY(last_use) last_uses;
    size_t piece_start; /* in the buffer */
    pfw_arena storage;  /* for one batch */
    char apart[PFW_CACHE_LINE];
} worker_state;

typedef struct {
    pfw_export export;
    const pfw_dialect *dialect;
    pfw_output_stream *stream;
    uint64_t file_limit;
    worker_state *workers;

    pfw_declared declared;
    uint64_t file_bytes;
    pfw_buffer text;
} exporter;

pfw_status pfw_event_writer_scan(pfw_event_writer *writer, pfw_bytes line, pfw_error *error)
{
    /* The answer's lines are valid JSON. */
    return pfw_json_scan(&writer->json, line) == PFW_JSON_SCANNED ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status end_piece(exporter *self, unsigned worker, pfw_error *error)
{
    worker_state *state = &self->workers[worker];
    size_t count = state->pieces.count;
    event_piece ended = {.first_need = count ? state->pieces.items[count - 1].need_end : 0,
                         .need_end = state->writer.needs.count};

    PFW_TRY(pfw_output_stream_end_span(self->stream, worker, &ended.span, error));
    state->piece_start = state->writer.out->length;
    state->writer.piece++;
    return PFW_PUSH(state->pieces, ended) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status find_process(const exporter *self, pfw_export_event *event, pfw_error *error)
{
    const pfw_export_process *last = event->process;
    pfw_cell host = pfw_export_cell(event, PFW_EXPORT_HOST);
    pfw_cell pid = pfw_export_cell(event, PFW_EXPORT_PID);
    pfw_cell rank = pfw_export_cell(event, PFW_EXPORT_RANK);

    if (!last || last->host != host || last->pid != pid || last->rank != rank)
        event->process = pfw_process_list_find(&self->export.processes, host, pid, rank);
    if (!event->process)
        return pfw_fail(error, PFW_BAD_INPUT, "the run changed during the export; try again");
    return PFW_OK;
}

/* Starts a piece for the event if the last is full, or has its pid in another unit. */
static pfw_status place_event(exporter *self, unsigned worker, pfw_export_event *event,
                              pfw_error *error)
{
    worker_state *state = &self->workers[worker];
    pfw_event_writer *writer = &state->writer;
    last_use *own = &state->last_uses.items[event->process - self->export.processes.list.items];
    last_use *of_pid = &state->last_uses.items[event->process->first_with_pid];
    int64_t unit_ns = pfw_export_cell(event, PFW_EXPORT_UNIT);

    if (writer->out->length - state->piece_start > self->file_limit / PIECES_IN_A_FILE ||
        (of_pid->pid_piece == writer->piece && of_pid->pid_unit_ns != unit_ns))
        PFW_TRY(end_piece(self, worker, error));
    of_pid->pid_piece = writer->piece;
    of_pid->pid_unit_ns = unit_ns;

    if (own->piece != writer->piece) {
        own->piece = writer->piece;
        own->need = writer->needs.count;
        if (!PFW_PUSH(writer->needs, (pfw_export_need){.process = event->process,
                                                       .kind = PFW_HASH_NONE,
                                                       .name = event->process->host_name,
                                                       .unit_ns = unit_ns}))
            return pfw_fail_memory(error);
    }
    event->process_need = own->need;
    return PFW_OK;
}

static pfw_status render(void *context, unsigned worker, const pfw_rows *rows, pfw_error *error)
{
    exporter *self = context;
    worker_state *state = &self->workers[worker];
    pfw_rows without_file = *rows;
    const pfw_vector *files = &rows->vectors[--without_file.column_count];
    pfw_table batch;
    pfw_export_event event = {.batch = &batch};

    /* The other fields have few texts, so the run's pool stays small. */
    pfw_arena_clear(&state->storage);
    PFW_TRY(pfw_rows_intern(&without_file, pfw_run_texts(self->export.run), &state->storage, &batch,
                            error));
    pfw_hash_names_begin_batch(&state->writer.names);
    if (!PFW_EXTEND(state->last_uses, self->export.processes.list.count + 1))
        return pfw_fail_memory(error);
    state->writer.out = pfw_output_stream_begin(self->stream, worker);
    state->writer.needs.count = 0;
    state->writer.piece++;
    state->pieces.count = 0;
    state->piece_start = 0;

    for (; event.row < batch.row_count; event.row++) {
        event.source =
            (pfw_hash_source){pfw_export_cell(&event, PFW_EXPORT_TRACE), batch.lines[event.row],
                              files->texts, pfw_vector_cell(files, event.row)};
        PFW_TRY(find_process(self, &event, error));
        PFW_TRY(place_event(self, worker, &event, error));
        PFW_TRY(self->dialect->write_event(&state->writer, &event, error));
    }
    return end_piece(self, worker, error);
}

static pfw_status write_text(exporter *self, pfw_error *error)
{
    self->file_bytes += self->text.length;
    return pfw_output_stream_write(self->stream, &self->text, error);
}

static pfw_status start_file(exporter *self, pfw_error *error)
{
    pfw_declared *declared = &self->declared;
    size_t count = self->export.processes.list.count + 1;

    declared->processes.count = 0;
    declared->units_ns.count = 0;
    declared->process_count = 0;
    pfw_dictionary_clear(&declared->hashes);
    if (!PFW_EXTEND(declared->processes, count) || !PFW_EXTEND(declared->units_ns, count))
        return pfw_fail_memory(error);

    self->file_bytes = 0;
    self->dialect->write_head(&self->export, &self->text);
    return write_text(self, error);
}

static pfw_status end_file(exporter *self, pfw_error *error)
{
    self->text.length = 0;
    self->dialect->write_tail(&self->export, self->file_bytes, &self->text);
    return write_text(self, error);
}

static void declare_needs(exporter *self, const pfw_event_writer *writer, const event_piece *piece)
{
    for (size_t at = piece->first_need; at < piece->need_end; at++) {
        const pfw_export_need *need = &writer->needs.items[at];
        bool *is_declared =
            &self->declared.processes.items[need->process - self->export.processes.list.items];

        if (!*is_declared) {
            self->dialect->write_process(&self->export, need, &self->declared, &self->text);
            self->declared.process_count++;
            *is_declared = true;
        }
        if (self->dialect->write_need)
            self->dialect->write_need(need, &self->declared, &self->text);
    }
}

static pfw_status emit_piece(exporter *self, unsigned worker, const event_piece *piece,
                             pfw_error *error)
{
    const pfw_event_writer *writer = &self->workers[worker].writer;
    bool has_events = self->declared.process_count > 0;
    uint64_t bytes = self->file_bytes + piece->span.length + self->dialect->most_tail_bytes;

    declare_needs(self, writer, piece);
    if (has_events && bytes + self->text.length > self->file_limit) {
        PFW_TRY(end_file(self, error));
        PFW_TRY(pfw_output_stream_next_file(self->stream, error));
        PFW_TRY(start_file(self, error));
        declare_needs(self, writer, piece);
    }

    PFW_TRY(write_text(self, error));
    self->file_bytes += piece->span.length;
    return pfw_output_stream_send(self->stream, worker, &piece->span, error);
}

static pfw_status emit(void *context, unsigned worker, const pfw_rows *batch, pfw_error *error)
{
    exporter *self = context;
    const worker_state *state = &self->workers[worker];

    (void)batch;
    for (size_t at = 0; at < state->pieces.count; at++)
        PFW_TRY(emit_piece(self, worker, &state->pieces.items[at], error));
    return PFW_OK;
}

static pfw_status find_processes(exporter *self, const pfw_selection *selection,
                                 const pfw_selection *counters, pfw_error *error)
{
    pfw_export *export = &self->export;
    pfw_process_list *processes = &export->processes;

    PFW_TRY(pfw_process_list_add(processes, export->run, selection, error));
    if (counters)
        PFW_TRY(pfw_process_list_add(processes, export->run, counters, error));
    PFW_TRY(pfw_process_list_describe(processes, export->run, error));

    for (size_t at = 0; at < processes->list.count; at++)
        if (processes->list.items[at].pid <= INT32_MAX / 2)
            export->highest_pid = PFW_MAX(export->highest_pid, processes->list.items[at].pid);

    /* Only a dialect that declares hashes keeps them, and so can give one a second name. */
    pfw_cell reference_trace = self->dialect->write_need ? processes->some_trace : PFW_MISSING;
    for (unsigned worker = 0; worker < pfw_run_describe(export->run)->threads; worker++)
        self->workers[worker].writer = (pfw_event_writer){
            .export = export, .names = {.run = export->run, .reference_trace = reference_trace}};
    return self->dialect->check ? self->dialect->check(export, error) : PFW_OK;
}

/* Takes the plan. */
static pfw_status write_events(exporter *self, pfw_plan *plan, pfw_query_stats *stats,
                               pfw_error *error)
{
    const pfw_rows_sink sink = {.render = render, .emit = emit, .context = self};

    pfw_plan_keep_lines(plan);
    for (const char *const *field = self->dialect->fields; *field; field++)
        pfw_plan_project(plan, *field);
    pfw_plan_project(plan, "file");

    pfw_status status = pfw_plan_stream(self->export.run, plan, &sink, stats, error);

    pfw_plan_close(plan);
    return status;
}

static pfw_status write_deferred(exporter *self, const pfw_plan *plan, pfw_error *error)
{
    for (unsigned worker = 0; worker < pfw_run_describe(self->export.run)->threads; worker++)
        self->export.is_in_deferred_pass |= self->workers[worker].writer.has_deferred;
    if (!self->export.is_in_deferred_pass)
        return PFW_OK;

    pfw_plan *again = pfw_plan_extend(plan);

    pfw_plan_keep_lines(again);
    pfw_plan_then(again);
    self->dialect->plan_deferred(again);
    return write_events(self, again, NULL, error);
}

static pfw_status write_all(exporter *self, const pfw_plan *plan, const pfw_selection *counters,
                            pfw_query_stats *stats, pfw_error *error)
{
    pfw_query_stats of_samples = {0};

    PFW_TRY(find_processes(self, pfw_plan_describe(plan).selection, counters, error));
    PFW_TRY(start_file(self, error));
    PFW_TRY(write_events(self, pfw_plan_extend(plan), stats, error));
    if (counters)
        PFW_TRY(write_events(self, pfw_plan_open(counters), &of_samples, error));
    PFW_TRY(write_deferred(self, plan, error));
    if (stats)
        stats->rows += of_samples.rows;
    return end_file(self, error);
}

/* A merged run keeps its counter samples, which are no events. */
static pfw_status write_with_counters(exporter *self, const pfw_plan *plan, pfw_query_stats *stats,
                                      pfw_error *error)
{
    pfw_selection *counters;
    pfw_status status;

    PFW_TRY(pfw_selection_open(&counters, error));
    pfw_selection_take_counters(counters);
    status = write_all(self, plan, counters, stats, error);
    pfw_selection_close(counters);
    return status;
}

static void free_exporter(exporter *self, unsigned threads)
{
    for (unsigned worker = 0; worker < threads; worker++) {
        worker_state *state = &self->workers[worker];

        free(state->writer.needs.items);
        free(state->writer.json.nodes.items);
        pfw_hash_names_free(&state->writer.names);
        pfw_buffer_free(&state->writer.scratch);
        pfw_arena_free(&state->storage);
        free(state->pieces.items);
        free(state->last_uses.items);
    }
    free(self->workers);
    free(self->declared.processes.items);
    free(self->declared.units_ns.items);
    pfw_dictionary_free(&self->declared.hashes);
    pfw_process_list_free(&self->export.processes);
    pfw_buffer_free(&self->text);
}

pfw_status pfw_export_answer(const pfw_output *output, pfw_output_stream *stream, pfw_run *run,
                             const pfw_plan *plan, pfw_query_stats *stats, pfw_error *error)
{
    unsigned threads = pfw_run_describe(run)->threads;
    pfw_plan_outline outline = pfw_plan_describe(plan);
    exporter self = {
        .export = {.run = run, .is_whole_run = !outline.selection && !outline.drops_rows},
        .dialect =
            output->format == PFW_FORMAT_CHROME ? &PFW_CHROME_DIALECT : &PFW_DFTRACER_DIALECT,
        .stream = stream,
        .file_limit = output->split_bytes ? output->split_bytes : UINT64_MAX,
        .workers = calloc(threads, sizeof *self.workers)};
    pfw_status status;

    if (!self.workers)
        return pfw_fail_memory(error);
    if (self.export.is_whole_run && pfw_run_describe(run)->counters)
        status = write_with_counters(&self, plan, stats, error);
    else
        status = write_all(&self, plan, NULL, stats, error);
    free_exporter(&self, threads);
    return status;
}
