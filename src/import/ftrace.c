/* trace.dat, through libtracecmd: the records of every CPU and buffer, merged by time. */
#include <stdio.h>

#include "base/json.h"
#include "base/number.h"
#include "import/files.h"
#include "import/ftrace_fields.h"
#include "import/ftrace_layout.h"
#include "import/isolate.h"
#include "import/problems.h"
#include "import/sink.h"
#include "pfw/table.h"

enum {
    /* A cut file is taken to have kept at least this share of itself. */
    MAX_PADDING_FACTOR = 256,
    MAX_CPUS = 1 << 16,
    COMM_BYTES = 16,
};

/* One CPU of one buffer. */
typedef struct {
    struct tracecmd_input *handle;
    const char *instance; /* NULL for the main buffer */
    int cpu;
    unsigned number; /* in the order of buffers and CPUs */
    struct tep_record *next;
    int64_t last_ns; /* of its latest record, or else of the file's first */
} cpu_cursor;

typedef struct {
    pfw_import_sink sink;
    struct tracecmd_input *handle;
    struct tep_handle *tep;
    PFW_ARRAY(cpu_cursor) cursors; /* a heap of those with records left */
    pfw_buffer arguments;
    struct trace_seq scratch;
} conversion;

/* The file's table of task names holds only the latest few, and switches name the rest. */
static void learn_task(struct tep_event *event, struct tep_record *record, const char *pid_field,
                       const char *comm_field)
{
    const struct tep_format_field *comm = tep_find_field(event, comm_field);
    unsigned long long pid;
    char name[COMM_BYTES + 1] = {0};

    if (!comm || comm->size != COMM_BYTES || comm->offset < 0 ||
        comm->offset > record->size - COMM_BYTES ||
        tep_get_field_val(NULL, event, pid_field, record, &pid, 0) != 0 ||
        tep_is_pid_registered(event->tep, (int)pid))
        return;
    memcpy(name, (const char *)record->data + comm->offset, COMM_BYTES);
    tep_register_comm(event->tep, name, (int)pid);
}

static void convert_record(conversion *state, const cpu_cursor *from, struct tep_event *event,
                           pfw_buffer *lines)
{
    struct tep_record *record = from->next;
    pfw_buffer *arguments = &state->arguments;
    int pid = tep_data_pid(state->tep, record);
    pfw_author author = {.pid = pid, .tid = pid};

    if (strcmp(event->name, "sched_switch") == 0) {
        learn_task(event, record, "prev_pid", "prev_comm");
        learn_task(event, record, "next_pid", "next_comm");
    }

    pfw_bytes comm = pfw_bytes_of(tep_data_comm_from_pid(state->tep, pid));
    if (pfw_sink_declare(&state->sink, lines, pid))
        pfw_write_label(lines, &author, "process_name", comm);

    arguments->length = 0;
    pfw_argument_open(arguments, "\"cpu\":");
    pfw_integer_write(arguments, from->cpu);
    pfw_argument_open(arguments, "\"comm\":");
    pfw_json_write_string(arguments, comm);
    if (from->instance) {
        pfw_argument_open(arguments, "\"buffer_instance\":");
        pfw_json_write_string(arguments, pfw_bytes_of(from->instance));
    }
    if (record->missed_events)
        pfw_write_loss(lines, &author,
                       (pfw_import_loss){from->cpu, PFW_MIN(from->last_ns, (int64_t)record->ts),
                                         (int64_t)record->ts,
                                         (uint64_t)PFW_MAX(record->missed_events, 0)});
    pfw_ftrace_write_fields(arguments, event, record, &state->scratch);
    pfw_sink_event(&state->sink, lines, &author,
                   &(pfw_written_event){.name = pfw_bytes_of(event->name),
                                        .cat = pfw_bytes_of(event->system ? event->system : ""),
                                        .ts = (int64_t)record->ts,
                                        .dur = PFW_MISSING,
                                        .arguments = pfw_buffer_bytes(arguments)});
}

static void take_record(conversion *state, const cpu_cursor *from, pfw_buffer *lines)
{
    struct tep_record *record = from->next;
    pfw_import_stats *stats = state->sink.stats;
    struct tep_event *event = tep_find_event_by_record(state->tep, record);

    stats->records++;
    stats->lost_events += record->missed_events > 0 ? (uint64_t)record->missed_events : 0;
    stats->gaps += record->missed_events < 0;
    state->sink.position += (uint64_t)record->record_size;

    if (!event)
        pfw_import_skip(stats, "byte", record->offset,
                        "a record is of no type that the file describes");
    else if (record->ts > PFW_IMPORT_MOST)
        pfw_import_skip(stats, "byte", record->offset, "a record's time is not possible");
    else
        convert_record(state, from, event, lines);
}

static int64_t time_of(const struct tep_record *record)
{
    return (int64_t)PFW_MIN(record->ts, (unsigned long long)PFW_IMPORT_MOST);
}

static int compare_cursors(const void *first, const void *second)
{
    const cpu_cursor *a = first;
    const cpu_cursor *b = second;

    return a->next->ts != b->next->ts ? PFW_COMPARE(a->next->ts, b->next->ts)
                                      : PFW_COMPARE(a->number, b->number);
}

/* Puts a cursor in the place of the heap's first. Ties need the number, so it is no pfw_pair. */
static void replace_first(cpu_cursor *heap, size_t count, cpu_cursor cursor)
{
    size_t at = 0;

    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && compare_cursors(&heap[child + 1], &heap[child]) < 0;
        if (compare_cursors(&cursor, &heap[child]) < 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = cursor;
}

/* The library gives NULL at a page whose length is impossible, as it does at the end. But it stays
 * on that page, so only there does a second call give a record. */
static pfw_status advance(const conversion *state, cpu_cursor *cursor, pfw_error *error)
{
    cursor->next = tracecmd_read_data(cursor->handle, cursor->cpu);

    const struct tep_record *stray =
        cursor->next ? NULL : tracecmd_read_data(cursor->handle, cursor->cpu);

    return stray ? pfw_fail(error, PFW_BAD_INPUT,
                            "%s: byte %llu, in the records of CPU %d: their page is longer than a "
                            "page can be; the file is damaged",
                            state->sink.job->input->path, stray->offset, stray->cpu)
                 : PFW_OK;
}

static pfw_status convert_some(void *context, unsigned worker, pfw_buffer *lines, pfw_error *error)
{
    conversion *state = context;
    cpu_cursor *heap = state->cursors.items;

    (void)worker;
    if (state->cursors.count == 0)
        return PFW_END;
    while (state->cursors.count && lines->length < state->sink.block_bytes) {
        cpu_cursor first = heap[0];

        take_record(state, &first, lines);
        first.last_ns = time_of(first.next);
        tracecmd_free_record(first.next);

        PFW_TRY(advance(state, &first, error));
        if (!first.next)
            first = heap[--state->cursors.count];
        replace_first(heap, state->cursors.count, first);
    }
    return pfw_buffer_status(&state->arguments, error);
}

static pfw_status add_cursors(conversion *state, struct tracecmd_input *handle,
                              const char *instance, pfw_error *error)
{
    for (int cpu = 0; cpu < PFW_MIN(tep_get_cpus(state->tep), MAX_CPUS); cpu++) {
        cpu_cursor next = {handle, instance, cpu, .number = (unsigned)state->cursors.count};

        PFW_TRY(advance(state, &next, error));
        if (next.next && !PFW_PUSH(state->cursors, next))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static void make_heap(cpu_cursor *cursors, size_t count)
{
    qsort(cursors, count, sizeof *cursors, compare_cursors);
    for (size_t at = 0; at < count; at++)
        cursors[at].last_ns = time_of(cursors[0].next);
}

static pfw_status open_cursors(conversion *state, const char *path, pfw_error *error)
{
    int count = tracecmd_buffer_instances(state->handle);

    state->tep = tracecmd_get_tep(state->handle);
    PFW_TRY(add_cursors(state, state->handle, NULL, error));
    for (int at = 0; at < count; at++) {
        const char *name = tracecmd_buffer_instance_name(state->handle, at);
        struct tracecmd_input *instance = tracecmd_buffer_instance_handle(state->handle, at);

        if (!instance || !name)
            return pfw_fail(error, PFW_BAD_INPUT,
                            "%s: is damaged or cut short: its buffer %s cannot be read", path,
                            name ? name : "");
        PFW_TRY(add_cursors(state, instance, name, error));
    }
    if (state->cursors.count)
        make_heap(state->cursors.items, state->cursors.count);
    return PFW_OK;
}

/* In two steps, because tracecmd_open crashes as it cleans up after a file that is cut short. */
static struct tracecmd_input *open_handle(const char *path)
{
    struct tracecmd_input *handle = tracecmd_open_head(path, TRACECMD_FL_LOAD_NO_PLUGINS);

    return handle && tracecmd_init_data(handle) == 0 ? handle : NULL;
}

/* The library refuses a file that is cut short. In a copy, empty pages stand for the missing. */
static pfw_status open_recording(conversion *state, const pfw_import_job *job, pfw_error *error)
{
    const pfw_import_input *input = job->input;
    pfw_import_stats *stats = state->sink.stats;
    pfw_ftrace_layout layout;

    PFW_TRY(pfw_ftrace_layout_read(input->path, input->bytes, &layout, error));
    (void)snprintf(stats->clock, sizeof stats->clock, "%s", layout.clock);
    stats->lacks_clock = strcmp(layout.clock, "counter") == 0;
    state->handle = open_handle(input->path);
    if (state->handle)
        return PFW_OK;

    if (layout.page_size) {
        PFW_TRY(pfw_copy_start(input->path, job->scratch,
                               input->bytes - input->bytes % layout.page_size,
                               input->bytes * MAX_PADDING_FACTOR, error));
        state->handle = open_handle(job->scratch);
        stats->is_cut = true;
    }
    return state->handle ? PFW_OK : pfw_fail(error, PFW_BAD_INPUT, "%s", layout.fault.message);
}

/* The process ends after this, so nothing is released. */
static pfw_status convert_isolated(const void *context, void *stats, pfw_error *error)
{
    const pfw_import_job *job = context;
    conversion state = {0};

    tracecmd_set_loglevel(TEP_LOG_NONE);
    tep_set_loglevel(TEP_LOG_NONE);
    trace_seq_init(&state.scratch);

    PFW_TRY(pfw_sink_open(&state.sink, job, stats, error));
    PFW_TRY(open_recording(&state, job, error));
    PFW_TRY(open_cursors(&state, job->input->path, error));
    PFW_TRY(pfw_sink_run(&state.sink, &(pfw_sink_stages){.read = convert_some}, &state, error));
    return pfw_sink_commit(&state.sink, PFW_LITERAL(""), PFW_LITERAL(""), error);
}

pfw_status pfw_ftrace_convert(const pfw_import_job *job, pfw_import_stats *stats, pfw_error *error)
{
    return pfw_isolate(convert_isolated, job, stats, sizeof *stats, job->input->path, "libtracecmd",
                       job->options->run, error);
}
