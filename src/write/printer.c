#include "write/printer.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "base/table.h"
#include "exec/plan.h"
#include "write/layout.h"
#include "write/rows.h"

enum {
    MEASURED_ROWS = 10000, /* a table's widths come from these, so that the rest can stream */
    BATCH_ROWS = 4096,
    USUAL_TERMINAL_WIDTH = 80,
};

typedef struct {
    pfw_row_writer writer;
    pfw_text_span span;
    bool is_rendered;
    char apart[PFW_CACHE_LINE];
} worker_state;

typedef struct pfw_printer {
    pfw_output_stream *stream;
    unsigned threads;
    bool has_begun;
    pfw_buffer header; /* of a table, as pfw_printer_add last wrote it */
    pfw_style style;
    bool has_bars;
    worker_state *workers;
    pfw_buffer text;
    pfw_table *held; /* a table's first rows, until it has a layout */
    pfw_texts *held_texts;
    pfw_layout *_Atomic layout;
} printer;

static pfw_status begin(void *context, const pfw_table *header, pfw_error *error)
{
    printer *self = context;

    if (self->style.format == PFW_FORMAT_LINES)
        return PFW_OK;
    if (self->style.format == PFW_FORMAT_TABLE) {
        self->held_texts = pfw_texts_open();
        if (self->held_texts)
            self->held = pfw_table_open(self->held_texts, header->columns, header->column_count);
        return self->held ? PFW_OK : pfw_fail_memory(error);
    }
    pfw_rows_write_header(&self->text, header, &self->style);
    return pfw_output_stream_write(self->stream, &self->text, error);
}

static void add_lines(pfw_buffer *out, const pfw_rows *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        pfw_buffer_add(out, batch->lines[row]);
        pfw_buffer_add_byte(out, '\n');
    }
}

/* The texts go into a pool that lasts for this batch alone. */
static pfw_status add_aligned(pfw_buffer *out, const pfw_layout *layout, const pfw_rows *batch,
                              pfw_error *error)
{
    pfw_texts *pool = pfw_texts_open();
    pfw_arena storage = {0};
    pfw_table table;
    pfw_status status =
        pool ? pfw_rows_intern(batch, pool, &storage, &table, error) : pfw_fail_memory(error);

    if (status == PFW_OK)
        pfw_layout_write_rows(layout, out, &table);
    pfw_arena_free(&storage);
    pfw_texts_close(pool);
    return status;
}

static pfw_status render(void *context, unsigned worker, const pfw_rows *batch, pfw_error *error)
{
    printer *self = context;
    worker_state *state = &self->workers[worker];
    pfw_buffer *out = pfw_output_stream_begin(self->stream, worker);
    const pfw_layout *layout = self->layout;

    state->is_rendered = self->style.format != PFW_FORMAT_TABLE || layout;
    if (!state->is_rendered)
        return PFW_OK;

    if (layout)
        PFW_TRY(add_aligned(out, layout, batch, error));
    else if (self->style.format == PFW_FORMAT_LINES)
        add_lines(out, batch);
    else
        PFW_TRY(pfw_row_writer_write(&state->writer, out, batch, error));
    return pfw_output_stream_end_span(self->stream, worker, &state->span, error);
}

static pfw_status write_held_rows(printer *self, pfw_error *error)
{
    pfw_table sample = *self->held;
    pfw_style style = self->style;
    pfw_layout *layout;

    if (self->has_bars)
        style.bar_column = sample.columns[sample.column_count - 1].name;
    else
        sample.row_count = PFW_MIN(sample.row_count, MEASURED_ROWS);

    self->layout = layout = pfw_layout_open(&sample, &style);
    if (!layout)
        return pfw_fail_memory(error);
    pfw_layout_write_header(layout, &self->text, self->held);
    pfw_layout_write_rows(layout, &self->text, self->held);
    return pfw_output_stream_write(self->stream, &self->text, error);
}

static pfw_status hold(printer *self, const pfw_rows *batch, pfw_error *error)
{
    PFW_TRY(pfw_rows_append(batch, self->held, error));
    /* Bars are scaled to the largest value of all. */
    if (self->has_bars || self->held->row_count < MEASURED_ROWS)
        return PFW_OK;
    return write_held_rows(self, error);
}

static pfw_status emit(void *context, unsigned worker, const pfw_rows *batch, pfw_error *error)
{
    printer *self = context;
    worker_state *state = &self->workers[worker];

    if (!state->is_rendered && !self->layout)
        return hold(self, batch, error);
    if (!state->is_rendered)
        PFW_TRY(render(self, worker, batch, error));
    return pfw_output_stream_send(self->stream, worker, &state->span, error);
}

static pfw_status print(printer *self, pfw_run *run, const pfw_plan *plan, pfw_query_stats *stats,
                        pfw_error *error)
{
    const pfw_rows_sink sink = {begin, render, emit, self};

    PFW_TRY(pfw_plan_stream(run, plan, &sink, stats, error));
    return self->held && !self->layout ? write_held_rows(self, error) : PFW_OK;
}

/* Free the printer after a failure too. */
static pfw_status start(printer *self, const pfw_output *output, unsigned threads, pfw_error *error)
{
    self->style = (pfw_style){.format = output->format,
                              .terminal_width = output->terminal_width,
                              .colour = output->colour};
    if (!output->terminal_width && pfw_output_stream_is_terminal(self->stream))
        self->style.terminal_width = USUAL_TERMINAL_WIDTH;

    self->workers = calloc(threads, sizeof *self->workers);
    if (!self->workers)
        return pfw_fail_memory(error);
    for (; self->threads < threads; self->threads++)
        self->workers[self->threads].writer.style = &self->style;
    return PFW_OK;
}

static void free_printer(printer *self)
{
    for (unsigned worker = 0; worker < self->threads; worker++)
        pfw_row_writer_free(&self->workers[worker].writer);
    free(self->workers);
    pfw_layout_close(self->layout);
    pfw_table_close(self->held);
    pfw_texts_close(self->held_texts);
    pfw_buffer_free(&self->text);
    pfw_buffer_free(&self->header);
}

pfw_status pfw_print_answer(const pfw_output *output, pfw_output_stream *stream, pfw_run *run,
                            const pfw_plan *plan, pfw_query_stats *stats, pfw_error *error)
{
    printer self = {.stream = stream, .has_bars = pfw_plan_describe(plan).has_buckets};
    pfw_status status = start(&self, output, pfw_run_describe(run)->threads, error);

    if (status == PFW_OK)
        status = print(&self, run, plan, stats, error);
    free_printer(&self);
    return status;
}

pfw_status pfw_printer_open(const pfw_output *output, const pfw_run *run, pfw_printer **opened,
                            pfw_error *error)
{
    *opened = NULL;
    if (output->path || (unsigned)output->format > PFW_FORMAT_TSV)
        return pfw_fail(error, PFW_USAGE, "a printer writes rows, to a descriptor");

    printer *self = calloc(1, sizeof *self);
    pfw_status status =
        self ? pfw_output_stream_open(output, run, &self->stream, error) : pfw_fail_memory(error);

    if (status == PFW_OK)
        status = start(self, output, 1, error);
    if (status == PFW_OK)
        *opened = self;
    else
        pfw_printer_close(self);
    return status;
}

/* The first rows may be few, so widths are measured again as more come, under a new header. */
static pfw_status widen(printer *self, const pfw_rows *batch, pfw_error *error)
{
    PFW_TRY(pfw_rows_append(batch, self->held, error));
    pfw_layout_close(self->layout);
    self->layout = pfw_layout_open(self->held, &self->style);
    if (!self->layout)
        return pfw_fail_memory(error);

    self->text.length = 0;
    pfw_layout_write_header(self->layout, &self->text, self->held);
    if (pfw_bytes_equal(pfw_buffer_bytes(&self->text), pfw_buffer_bytes(&self->header)))
        return PFW_OK;
    self->header.length = 0;
    pfw_buffer_add(&self->header, pfw_buffer_bytes(&self->text));
    return pfw_output_stream_write(self->stream, &self->text, error);
}

static pfw_status add_batch(printer *self, const pfw_table *table, size_t first, pfw_arena *storage,
                            pfw_error *error)
{
    size_t count = PFW_MIN(table->row_count - first, (size_t)BATCH_ROWS);
    pfw_rows rows;

    pfw_arena_clear(storage);
    PFW_TRY(pfw_rows_of_table(&rows, table, first, count, storage, error));
    rows.lines = table->lines ? table->lines + first : NULL;
    if (self->held && self->held->row_count < BATCH_ROWS)
        PFW_TRY(widen(self, &rows, error));
    PFW_TRY(render(self, 0, &rows, error));
    return emit(self, 0, &rows, error);
}

pfw_status pfw_printer_add(pfw_printer *self, const pfw_table *table, pfw_error *error)
{
    if (self->style.format == PFW_FORMAT_LINES && table->row_count && !table->lines)
        return pfw_fail(error, PFW_USAGE, "the format lines needs a plan that keeps its lines");

    pfw_status status = self->has_begun ? PFW_OK : begin(self, table, error);
    pfw_arena storage = {0};

    self->has_begun = true;
    for (size_t first = 0; status == PFW_OK && first < table->row_count; first += BATCH_ROWS)
        status = add_batch(self, table, first, &storage, error);
    pfw_arena_free(&storage);

    /* It remembers texts by their pool, and the next table's may have the same address. */
    pfw_row_writer_free(&self->workers->writer);
    self->workers->writer = (pfw_row_writer){.style = &self->style};
    return status;
}

void pfw_printer_close(pfw_printer *self)
{
    if (!self)
        return;
    free_printer(self);
    pfw_output_stream_close(self->stream);
    free(self);
}
