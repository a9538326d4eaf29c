/* Idle time of each CPU and run time of each task, from a kernel trace. */
#include "report/makers.h"

#include "base/sort.h"

enum {
    IDLE_TID = 0,
    MOST_CPUS = 8192 /* as many as Linux can be built for */
};

/* ftrace calls a thread's id its pid, and LTTng its tid. */
static const char *const SWITCH_FIELDS[] = {"args.cpu",
                                            "ts",
                                            "args.next_pid",
                                            "args.next_tid",
                                            "args.next_comm",
                                            "args.prev_pid",
                                            "args.prev_tid",
                                            "args.prev_comm",
                                            NULL};
static const char *const RECORD_FIELDS[] = {"args.cpu", "ts", "tid", "pid", "args.comm", NULL};

enum {
    EVENT_CPU,
    EVENT_TS,
    EVENT_TASK, /* an id, the id to use without it, and a name */
    EVENT_PREVIOUS = EVENT_TASK + 3
};

/* The columns of the tasks, which one for each CPU follows. */
enum {
    TASK_NAME,
    TASK_TID,
    TASK_RUN_TIME,
    TASK_CPUS
};

typedef struct {
    pfw_cell tid;
    pfw_cell name;
    int64_t named_ns;
} task;

typedef struct {
    PFW_ARRAY(pfw_pair) marks; /* a time, and the task that is seen then */
    bool has_switches;
    pfw_pair before; /* the first switch, and the task that it ended */
    size_t column;   /* in the tasks */
    int64_t idle_ns;
} processor;

typedef struct {
    pfw_reporter *reporter;
    int64_t first_ns;
    int64_t last_ns;
    PFW_ARRAY(processor) cpus;
    pfw_dictionary task_ids;
    PFW_ARRAY(task) tasks;
} schedule;

/* The number of the task that three columns of an event name: PFW_NO_ID if they name none. A task
 * keeps its latest name, as exec changes it. */
static uint32_t task_of(schedule *state, const pfw_table *batch, size_t column, size_t row)
{
    pfw_cell tid = pfw_cell_at(batch, column, row);
    pfw_cell name = pfw_cell_at(batch, column + 2, row);
    int64_t now_ns = pfw_cell_at(batch, EVENT_TS, row);

    if (!pfw_cell_is_integer(tid))
        tid = pfw_cell_at(batch, column + 1, row);
    if (!pfw_cell_is_integer(tid))
        return PFW_NO_ID;

    uint32_t id = pfw_number_cells(&state->task_ids, &tid, 1);

    if (id == PFW_NO_ID || (id == state->tasks.count &&
                            !PFW_PUSH(state->tasks, (task){tid, PFW_MISSING, INT64_MIN}))) {
        state->reporter->failed = true;
        return PFW_NO_ID;
    }
    if (name != PFW_MISSING && now_ns >= state->tasks.items[id].named_ns)
        state->tasks.items[id] = (task){tid, name, now_ns};
    return id;
}

static bool take(schedule *state, const pfw_table *batch, bool are_switches)
{
    for (size_t row = 0; row < batch->row_count && !state->reporter->failed; row++) {
        pfw_cell number = pfw_cell_at(batch, EVENT_CPU, row);
        int64_t now_ns = pfw_cell_at(batch, EVENT_TS, row);

        if (number < 0 || (size_t)number >= state->cpus.count)
            continue;

        processor *cpu = &state->cpus.items[number];
        uint32_t id =
            cpu->has_switches && !are_switches ? PFW_NO_ID : task_of(state, batch, EVENT_TASK, row);

        if (id == PFW_NO_ID)
            continue;
        if (are_switches) {
            uint32_t previous = task_of(state, batch, EVENT_PREVIOUS, row);

            if (!cpu->has_switches || now_ns < cpu->before.key)
                cpu->before = (pfw_pair){.key = now_ns, .value = previous};
            cpu->has_switches = true;
        }
        if (!PFW_PUSH(cpu->marks, (pfw_pair){.key = now_ns, .value = id}))
            return false;
    }
    return !state->reporter->failed;
}

static bool take_switches(void *context, const pfw_table *batch)
{
    return take(context, batch, true);
}

static bool take_records(void *context, const pfw_table *batch)
{
    return take(context, batch, false);
}

/* Finds the CPUs and the span of their records. */
static pfw_status find_cpus(schedule *state, pfw_table **cpus, pfw_error *error)
{
    pfw_plan *plan =
        pfw_reporter_plan(state->reporter, pfw_expr_has(&state->reporter->tests, "args.cpu"));
    bool has_several_hosts = false;

    pfw_plan_group_by(plan, "args.cpu");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MIN, .column = "ts"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "ts"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_DISTINCT, .column = "host"});
    PFW_TRY(pfw_reporter_ask(state->reporter, plan, cpus, error));
    for (size_t row = 0; row < (*cpus)->row_count; row++) {
        pfw_cell number = pfw_cell_at(*cpus, 0, row);

        if (number < 0)
            continue;
        if (number >= MOST_CPUS)
            return pfw_fail(error, PFW_BAD_INPUT, "args.cpu is %s, and the limit is %d",
                            pfw_human_count(number).text, MOST_CPUS - 1);
        if (!PFW_EXTEND(state->cpus, (size_t)number + 1))
            return pfw_fail_memory(error);
        state->first_ns = PFW_MIN(state->first_ns, pfw_cell_at(*cpus, 1, row));
        state->last_ns = PFW_MAX(state->last_ns, pfw_cell_at(*cpus, 2, row));
        has_several_hosts |= pfw_cell_at(*cpus, 3, row) > 1;
    }
    if (has_several_hosts)
        pfw_reporter_note(state->reporter, PFW_NOTE_WARNING,
                          "the CPUs of several hosts are mixed here; choose one with --host");
    return PFW_OK;
}

static pfw_status read_events(schedule *state, const pfw_expression *test, bool are_switches,
                              pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(state->reporter, test);

    for (const char *const *field = are_switches ? SWITCH_FIELDS : RECORD_FIELDS; *field; field++)
        pfw_plan_project(plan, *field);
    return pfw_reporter_stream(state->reporter, plan, are_switches ? take_switches : take_records,
                               state, error);
}

static pfw_status read_schedule(schedule *state, pfw_error *error)
{
    pfw_builder *tests = &state->reporter->tests;
    bool needs_estimate = false;
    pfw_table *cpus;

    PFW_TRY(find_cpus(state, &cpus, error));
    PFW_TRY(read_events(state, pfw_reporter_roles(state->reporter, PFW_ROLE(SWITCH)), true, error));

    for (size_t row = 0; row < cpus->row_count; row++)
        needs_estimate |= pfw_cell_at(cpus, 0, row) >= 0 &&
                          !state->cpus.items[pfw_cell_at(cpus, 0, row)].has_switches;
    if (!needs_estimate)
        return PFW_OK;
    /* Only ftrace, which gives each record its comm, says who ran at every record. */
    return read_events(
        state,
        pfw_expr_and(tests, pfw_expr_has(tests, "args.cpu"), pfw_expr_has(tests, "args.comm")),
        false, error);
}

static void charge(schedule *state, processor *cpu, pfw_table *tasks, int64_t id, int64_t time_ns)
{
    if (id == PFW_NO_ID)
        return;
    if (state->tasks.items[id].tid == IDLE_TID) {
        cpu->idle_ns += time_ns;
        return;
    }
    pfw_reporter_add(state->reporter, &tasks->columns[TASK_RUN_TIME].cells[id], time_ns);
    pfw_reporter_add(state->reporter, &tasks->columns[cpu->column].cells[id], time_ns);
}

/* A switch says who runs after it. Any other record only says who had run up to it. */
static void charge_cpu(schedule *state, processor *cpu, pfw_table *tasks)
{
    const pfw_pair *marks = cpu->marks.items;
    int64_t since_ns = state->first_ns;
    int64_t running = cpu->before.value;

    for (size_t at = 0; at < cpu->marks.count; at++) {
        charge(state, cpu, tasks, cpu->has_switches ? running : marks[at].value,
               marks[at].key - since_ns);
        since_ns = marks[at].key;
        running = marks[at].value;
    }
    charge(state, cpu, tasks, running, state->last_ns - since_ns);
}

/* With a row for each task, in the order of their numbers. */
static pfw_table *open_tasks(schedule *state, bool is_estimate)
{
    pfw_reporter *reporter = state->reporter;
    size_t most = TASK_CPUS + state->cpus.count;
    pfw_column *columns = pfw_arena_array(&reporter->scratch, most, sizeof *columns);
    pfw_cell *cells = pfw_arena_array(&reporter->scratch, most, sizeof *cells);
    size_t count = TASK_CPUS;

    if (!columns || !cells)
        return NULL;
    columns[TASK_NAME] = (pfw_column){.name = "name", .type = PFW_TYPE_ANY};
    columns[TASK_TID] = (pfw_column){.name = "tid", .type = PFW_TYPE_ID};
    columns[TASK_RUN_TIME] = (pfw_column){"run_time", PFW_TYPE_DURATION, is_estimate, NULL};
    for (size_t number = 0; number < state->cpus.count; number++) {
        processor *cpu = &state->cpus.items[number];

        if (cpu->marks.count == 0)
            continue;
        cpu->column = count;
        columns[count++] = (pfw_column){pfw_reporter_format(reporter, "cpu%zu", number),
                                        PFW_TYPE_DURATION, !cpu->has_switches, NULL};
    }

    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){"tasks", "Tasks", columns, count, .shown = 15});

    for (size_t id = 0; id < state->tasks.count; id++) {
        cells[TASK_NAME] = state->tasks.items[id].name;
        cells[TASK_TID] = state->tasks.items[id].tid;
        cells[TASK_RUN_TIME] = PFW_MISSING;
        pfw_reporter_row(reporter, table, cells);
    }
    return reporter->failed ? NULL : table;
}

static void add_notes(schedule *state, size_t measured, size_t estimated)
{
    if (measured + estimated == 0)
        pfw_reporter_note(
            state->reporter, PFW_NOTE_WARNING,
            "no sched_switch event; record one with 'trace-cmd record -e sched_switch' "
            "or 'lttng enable-event -k sched_switch', and convert it with pfw-import");
    if (estimated > 0)
        pfw_reporter_note(
            state->reporter, PFW_NOTE_WARNING,
            "%zu %s no sched_switch, so the times there are an estimate: each gap goes "
            "to the task of the record after it",
            estimated, pfw_plural((int64_t)estimated, "CPU has", "CPUs have"));
}

static bool write_cpu(schedule *state, size_t number, pfw_table *cpus, pfw_table *tasks)
{
    processor *cpu = &state->cpus.items[number];
    pfw_cell total_ns = state->last_ns - state->first_ns;
    pfw_cell no_data[] = {(pfw_cell)number, PFW_MISSING, PFW_MISSING, PFW_MISSING, PFW_MISSING};

    if (cpu->marks.count == 0) {
        pfw_reporter_row(state->reporter, cpus, no_data);
        return true;
    }
    if (!pfw_sort_pairs(cpu->marks.items, cpu->marks.count))
        return false;
    charge_cpu(state, cpu, tasks);
    pfw_reporter_row(state->reporter, cpus,
                     (pfw_cell[]){(pfw_cell)number, cpu->idle_ns, total_ns,
                                  pfw_reporter_ratio(state->reporter, cpu->idle_ns, total_ns, 100),
                                  !cpu->has_switches});
    return true;
}

static pfw_status write_schedule(schedule *state, pfw_error *error)
{
    static const pfw_column columns[] = {
        {.name = "cpu", .type = PFW_TYPE_ID},
        {.name = "idle", .type = PFW_TYPE_DURATION},
        {.name = "total", .type = PFW_TYPE_DURATION},
        {.name = "idle_percent", .type = PFW_TYPE_REAL},
        {.name = "estimate", .type = PFW_TYPE_BOOLEAN},
    };
    pfw_reporter *reporter = state->reporter;
    pfw_table *cpus = pfw_reporter_section(
        reporter, (pfw_section_spec){"cpus", "CPUs", PFW_COLUMNS(columns), .bar = "idle_percent",
                                     .chart = PFW_CHART_COLUMNS, .series = {"idle_percent"}});
    size_t measured = 0;
    size_t estimated = 0;

    for (size_t number = 0; number < state->cpus.count; number++) {
        measured += state->cpus.items[number].has_switches;
        estimated += state->cpus.items[number].marks.count > 0;
    }
    estimated -= measured;
    add_notes(state, measured, estimated);

    pfw_table *tasks = open_tasks(state, estimated > 0);

    if (!tasks)
        return pfw_fail_memory(error);
    for (size_t number = 0; measured + estimated > 0 && number < state->cpus.count; number++)
        if (!write_cpu(state, number, cpus, tasks))
            return pfw_fail_memory(error);

    /* The idle task, and any that never ran, sort last. */
    PFW_TRY(pfw_reporter_sort(reporter, tasks, TASK_RUN_TIME, PFW_DESCENDING, error));
    while (tasks->row_count > 0 &&
           pfw_cell_at(tasks, TASK_RUN_TIME, tasks->row_count - 1) == PFW_MISSING)
        tasks->row_count--;
    return PFW_OK;
}

pfw_status pfw_make_idle(pfw_reporter *reporter, pfw_error *error)
{
    schedule state = {.reporter = reporter, .first_ns = INT64_MAX, .last_ns = INT64_MIN};
    pfw_status status = read_schedule(&state, error);

    if (status == PFW_OK)
        status = write_schedule(&state, error);
    for (size_t number = 0; number < state.cpus.count; number++)
        free(state.cpus.items[number].marks.items);
    free(state.cpus.items);
    free(state.tasks.items);
    pfw_dictionary_free(&state.task_ids);
    return status;
}
