/* Paraver traces. A task becomes a process, and states, regions and communications events. */
#include "base/json.h"
#include "base/number.h"
#include "import/paraver_types.h"
#include "import/sink.h"
#include "paraver/rows.h"
#include "pfw/table.h"

typedef struct {
    int64_t begin_ns;
    uint64_t cpu;
    pfw_wide value;
} region;

/* The open regions of one type on one thread. */
typedef struct {
    pfw_author author;
    const pfw_paraver_type *type;
    PFW_ARRAY(region) open;
} region_stack;

typedef struct {
    pfw_import_sink sink;
    pfw_prv_reader *reader;
    pfw_prv_batch batch;
    pfw_prv_labels labels;
    pfw_prv_rows rows;
    pfw_paraver_types types;
    pfw_dictionary stack_keys;
    PFW_ARRAY(region_stack) stacks;
    size_t next_unclosed;

    pfw_buffer *lines;
    pfw_buffer name;
    pfw_buffer arguments;
} conversion;

static void add_number(conversion *state, const char *key, pfw_wide value)
{
    pfw_argument_open(&state->arguments, key);
    pfw_wide_write(&state->arguments, value);
}

/* Paraver counts CPUs from 1, and keeps 0 for one that is unknown. */
static void start_arguments(conversion *state, uint64_t cpu)
{
    state->arguments.length = 0;
    if (cpu)
        add_number(state, "\"cpu\":", cpu);
}

static void write_event(conversion *state, const pfw_author *author, pfw_written_event event)
{
    event.arguments = pfw_buffer_bytes(&state->arguments);
    pfw_sink_event(&state->sink, state->lines, author, &event);
}

/* The label, or else the words and the number. Valid until the next call. */
static pfw_bytes name_of(conversion *state, const pfw_prv_label *label, pfw_bytes words,
                         pfw_wide number)
{
    if (label && label->label.length)
        return label->label;
    state->name.length = 0;
    pfw_buffer_add(&state->name, words);
    pfw_buffer_add_byte(&state->name, ' ');
    pfw_wide_write(&state->name, number);
    return pfw_buffer_bytes(&state->name);
}

static void describe_task(conversion *state, size_t place, pfw_author author)
{
    const pfw_prv_task *task = &state->reader->header.tasks.items[place];
    pfw_bytes host = pfw_prv_row_name(&state->rows, PFW_PRV_LEVEL_NODE, task->node - 1);
    pfw_bytes label = pfw_prv_row_name(&state->rows, PFW_PRV_LEVEL_TASK, place);

    state->name.length = 0;
    pfw_wide_write(&state->name, place);
    pfw_write_rank(state->lines, author.pid, pfw_buffer_bytes(&state->name));
    state->sink.has_hosts |= host.length > 0;
    if (host.length)
        pfw_write_host(state->lines, author.pid, host);
    if (label.length)
        pfw_write_label(state->lines, &author, "process_name", label);

    for (uint64_t thread = 0; thread < task->thread_count; thread++) {
        label = pfw_prv_row_name(&state->rows, PFW_PRV_LEVEL_THREAD, task->first_thread + thread);
        if (!label.length)
            break;
        author.tid = (int64_t)thread + 1;
        pfw_write_label(state->lines, &author, "thread_name", label);
    }
}

static bool to_nanoseconds(const conversion *state, uint64_t time, int64_t *time_ns)
{
    return !__builtin_mul_overflow(time, state->reader->header.unit_ns, time_ns) &&
           *time_ns <= PFW_IMPORT_MOST;
}

static void write_region(conversion *state, region_stack *stack, int64_t end_ns)
{
    const pfw_paraver_type *type = stack->type;
    region closed = stack->open.items[--stack->open.count];
    const pfw_prv_label *label = pfw_prv_find_value(&state->labels, type->labelled, closed.value);
    bool is_unclosed = end_ns == PFW_MISSING;

    start_arguments(state, closed.cpu);
    add_number(state, "\"type\":", type->number);
    add_number(state, "\"value\":", closed.value);
    if (is_unclosed)
        pfw_argument_open(&state->arguments, PFW_UNCLOSED_ARGUMENT);
    write_event(state, &stack->author,
                (pfw_written_event){.name = name_of(state, label, type->name, closed.value),
                                    .cat = type->name,
                                    .ts = closed.begin_ns,
                                    .dur = is_unclosed ? PFW_MISSING : end_ns - closed.begin_ns});
    state->sink.stats->unclosed += is_unclosed;
    state->sink.stats->paired += !is_unclosed;
}

/* NULL if memory is short. */
static region_stack *stack_of(conversion *state, const pfw_author *author,
                              const pfw_paraver_type *type)
{
    const uint64_t key[] = {(uint64_t)author->pid, (uint64_t)author->tid, type->number};
    uint32_t id =
        pfw_dictionary_add(&state->stack_keys, (pfw_bytes){(const char *)key, sizeof key});

    if (id == PFW_NO_ID ||
        (id == state->stacks.count &&
         !PFW_PUSH(state->stacks, (region_stack){.author = *author, .type = type})))
        return NULL;
    return &state->stacks.items[id];
}

static void enter_or_leave(conversion *state, const pfw_author *author,
                           const pfw_paraver_type *type, region next)
{
    region_stack *stack = stack_of(state, author, type);

    if (!stack) {
        state->lines->failed = true;
        return;
    }

    bool can_leave =
        stack->open.count && stack->open.items[stack->open.count - 1].begin_ns <= next.begin_ns;
    if (can_leave && (next.value == 0 || type->role == PFW_PARAVER_STEPS))
        write_region(state, stack, next.begin_ns);
    state->sink.stats->unopened += next.value == 0 && !can_leave;
    if (next.value != 0)
        state->lines->failed |= !PFW_PUSH(stack->open, next);
}

static void write_counter(conversion *state, const pfw_author *author, const pfw_paraver_type *type,
                          region sample)
{
    const pfw_prv_label *label =
        type->has_values ? pfw_prv_find_value(&state->labels, type->labelled, sample.value) : NULL;

    state->arguments.length = 0;
    add_number(state, "\"type\":", type->number);
    add_number(state, "\"value\":", sample.value);
    if (label) {
        pfw_argument_open(&state->arguments, "\"label\":");
        pfw_json_write_string(&state->arguments, label->label);
    }
    write_event(state, author,
                (pfw_written_event){.name = type->name,
                                    .cat = PFW_LITERAL("counter"),
                                    .ts = sample.begin_ns,
                                    .dur = PFW_MISSING,
                                    .is_counter = true});
}

/* Each of these gives the cause if the record is to be skipped. */

static const char *convert_pairs(conversion *state, pfw_prv_record *record,
                                 const pfw_author *author, int64_t time_ns)
{
    pfw_prv_pair pair;

    while (pfw_prv_pair_take(record, &pair)) {
        const pfw_paraver_type *type = pfw_paraver_type_of(&state->types, pair.type);
        region value = {time_ns, record->actor.cpu, pair.value};

        if (!type)
            return "the file changed while it was read";
        if (type->role == PFW_PARAVER_COUNTER)
            write_counter(state, author, type, value);
        else
            enter_or_leave(state, author, type, value);
    }
    return NULL;
}

static const char *convert_state(conversion *state, const pfw_prv_record *record,
                                 const pfw_author *author, int64_t time_ns)
{
    const pfw_prv_label *label = pfw_prv_find_state(&state->labels, record->state);
    int64_t end_ns;

    if (!to_nanoseconds(state, record->end, &end_ns) || end_ns < time_ns)
        return "a state ends before it begins, or at no possible time";
    start_arguments(state, record->actor.cpu);
    add_number(state, "\"state\":", record->state);
    write_event(
        state, author,
        (pfw_written_event){.name = name_of(state, label, PFW_LITERAL("state"), record->state),
                            .cat = PFW_LITERAL("state"),
                            .ts = time_ns,
                            .dur = end_ns - time_ns});
    return NULL;
}

static const char *convert_communication(conversion *state, const pfw_prv_record *record,
                                         const pfw_author *author, int64_t physical_send_ns)
{
    size_t receiver = pfw_prv_task_of(&state->reader->header, &record->receiver);
    int64_t send_ns;
    int64_t logical_receive_ns;
    int64_t receive_ns;

    if (receiver == PFW_PRV_NO_TASK)
        return "the receiver is not in the header";
    if (!to_nanoseconds(state, record->logical_send, &send_ns) ||
        !to_nanoseconds(state, record->logical_receive, &logical_receive_ns) ||
        !to_nanoseconds(state, record->physical_receive, &receive_ns))
        return "a time is not possible";

    start_arguments(state, record->actor.cpu);
    add_number(state, "\"size\":", record->size);
    add_number(state, "\"tag\":", record->tag);
    add_number(state, "\"to_rank\":", receiver);
    add_number(state, "\"to_tid\":", record->receiver.thread);
    add_number(state, "\"physical_send_ns\":", physical_send_ns);
    add_number(state, "\"logical_receive_ns\":", logical_receive_ns);
    add_number(state, "\"physical_receive_ns\":", receive_ns);
    write_event(
        state, author,
        (pfw_written_event){.name = PFW_LITERAL("message"),
                            .cat = PFW_LITERAL("communication"),
                            .ts = send_ns,
                            .dur = receive_ns < send_ns ? PFW_MISSING : receive_ns - send_ns});
    return NULL;
}

static void convert_global(conversion *state, const pfw_prv_record *record,
                           const pfw_author *author, int64_t time_ns)
{
    static const char *const keys[PFW_PRV_GLOBAL_FIELDS] = {
        "\"communicator\":", "\"send_size\":", "\"receive_size\":", "\"operation\":", "\"root\":"};

    start_arguments(state, record->actor.cpu);
    for (size_t at = 0; at < PFW_PRV_GLOBAL_FIELDS; at++)
        add_number(state, keys[at], record->global[at]);
    write_event(state, author,
                (pfw_written_event){.name = PFW_LITERAL("collective"),
                                    .cat = PFW_LITERAL("communication"),
                                    .ts = time_ns,
                                    .dur = PFW_MISSING});
}

static const char *convert_record(conversion *state, pfw_prv_record *record)
{
    int64_t time_ns;

    if (!pfw_prv_record_is_sound(record))
        return record->fault;

    size_t task = pfw_prv_task_of(&state->reader->header, &record->actor);
    if (task == PFW_PRV_NO_TASK || record->actor.thread > PFW_IMPORT_MOST)
        return "the task or the thread is not in the header";
    if (!to_nanoseconds(state, record->time, &time_ns))
        return "a time is not possible";

    pfw_author author = {.pid = (int64_t)task + 1, .tid = (int64_t)record->actor.thread};
    if (pfw_sink_declare(&state->sink, state->lines, author.pid))
        describe_task(state, task, author);
    if (record->kind == PFW_PRV_STATE)
        return convert_state(state, record, &author, time_ns);
    if (record->kind == PFW_PRV_EVENT)
        return convert_pairs(state, record, &author, time_ns);
    if (record->kind == PFW_PRV_COMMUNICATION)
        return convert_communication(state, record, &author, time_ns);
    convert_global(state, record, &author, time_ns);
    return NULL;
}

static pfw_status convert_some(void *context, unsigned worker, pfw_buffer *lines, pfw_error *error)
{
    conversion *state = context;
    pfw_prv_record record;

    (void)worker;
    state->lines = lines;
    while (state->batch.rest.length == 0)
        PFW_TRY(pfw_prv_reader_next(state->reader, &state->batch, error));
    state->sink.position = state->reader->position;

    while (lines->length < state->sink.block_bytes && pfw_prv_batch_take(&state->batch, &record)) {
        const char *fault = record.kind == PFW_PRV_NOTE ? NULL : convert_record(state, &record);

        state->sink.stats->records += record.kind != PFW_PRV_NOTE;
        if (fault)
            pfw_import_skip(state->sink.stats, "line", state->batch.line_number, fault);
    }
    return PFW_OK;
}

static pfw_status write_unclosed(void *context, unsigned worker, pfw_buffer *lines,
                                 pfw_error *error)
{
    conversion *state = context;

    (void)worker, (void)error;
    state->lines = lines;
    while (lines->length < state->sink.block_bytes && state->next_unclosed < state->stacks.count) {
        region_stack *stack = &state->stacks.items[state->next_unclosed];

        if (stack->open.count)
            write_region(state, stack, PFW_MISSING);
        else
            state->next_unclosed++;
    }
    return lines->length || lines->failed ? PFW_OK : PFW_END;
}

static pfw_status convert_all(conversion *state, const pfw_import_job *job, pfw_import_stats *stats,
                              pfw_error *error)
{
    const char *path = job->input->path;

    PFW_TRY(pfw_prv_labels_read(pfw_prv_stem(path), ".pcf", &state->labels, error));
    PFW_TRY(pfw_prv_rows_read(pfw_prv_stem(path), &state->rows, error));
    PFW_TRY(
        pfw_paraver_types_survey(&state->types, path, &state->labels, job->options->run, error));
    PFW_TRY(pfw_prv_reader_open(path, 0, &state->reader, error));
    PFW_TRY(pfw_sink_open(&state->sink, job, stats, error));
    for (size_t at = 0; at < state->labels.faults.count; at++)
        pfw_import_skip(stats, ".pcf line", state->labels.faults.items[at].line,
                        state->labels.faults.items[at].cause);

    pfw_bytes rows = pfw_buffer_bytes(&state->rows.file.text);
    if (rows.length && memchr(rows.data, '\0', rows.length))
        pfw_import_skip(stats, ".row line", 1, "NUL bytes; save the file as UTF-8");

    PFW_TRY(pfw_sink_run(&state->sink, &(pfw_sink_stages){.read = convert_some}, state, error));
    PFW_TRY(pfw_sink_run(&state->sink, &(pfw_sink_stages){.read = write_unclosed}, state, error));
    if (state->name.failed || state->arguments.failed)
        return pfw_fail_memory(error);

    stats->is_cut = state->reader->is_cut;
    stats->lacks_labels = !state->labels.file.exists;
    return pfw_sink_commit(&state->sink, PFW_LITERAL(""), PFW_LITERAL(""), error);
}

pfw_status pfw_paraver_convert(const pfw_import_job *job, pfw_import_stats *stats, pfw_error *error)
{
    conversion state = {0};
    pfw_status status = convert_all(&state, job, stats, error);

    for (size_t at = 0; at < state.stacks.count; at++)
        free(state.stacks.items[at].open.items);
    free(state.stacks.items);
    pfw_dictionary_free(&state.stack_keys);
    pfw_paraver_types_free(&state.types);
    pfw_prv_rows_free(&state.rows);
    pfw_prv_labels_free(&state.labels);
    pfw_chunk_free(&state.batch.chunk);
    pfw_prv_reader_close(state.reader);
    pfw_sink_close(&state.sink);
    pfw_buffer_free(&state.name);
    pfw_buffer_free(&state.arguments);
    return status;
}
