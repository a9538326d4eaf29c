/* Idle time of each CPU and run time of each task, from a kernel trace. */
#include "report/kinds.h"

#include "report/join.h"
#include "report/losses.h"

#define IDLE_TID "0"

enum {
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
    bool has_data;
    bool has_switches;
    int64_t since_ns;
    pfw_cell running; /* a tid */
    size_t column;    /* in the tasks */
    int64_t unknown_ns;
    int64_t last_ns; /* of its records of any kind */
} processor;

typedef struct {
    pfw_reporter *reporter;
    int64_t first_ns;
    int64_t last_ns;
    PFW_ARRAY(processor) cpus;
    pfw_losses losses;
    pfw_table *stretches; /* tid, cpu and the sum of their time */
    pfw_table *names;     /* tid, its latest name, as exec changes it, and the ts of that */
    pfw_dictionary stretch_rows;
    pfw_dictionary name_rows;
} schedule;

/* The last column of the row that starts with the same keys as cells, which are added if there is
 * none. NULL if memory is short. */
static pfw_cell *find_row(schedule *state, pfw_table *table, pfw_dictionary *rows,
                          const pfw_cell *cells, size_t key_count)
{
    uint32_t row = pfw_number_cells(rows, cells, key_count);

    if (row == table->row_count)
        pfw_reporter_row(state->reporter, table, cells);
    state->reporter->failed |= row >= table->row_count;
    return row < table->row_count ? &table->columns[table->column_count - 1].cells[row] : NULL;
}

static void name_task(schedule *state, pfw_cell tid, pfw_cell name, int64_t now_ns)
{
    const pfw_column *columns = state->names->columns;
    pfw_cell *named_ns =
        find_row(state, state->names, &state->name_rows, (pfw_cell[]){tid, name, now_ns}, 1);

    if (named_ns && *named_ns <= now_ns) {
        *named_ns = now_ns;
        columns[1].cells[named_ns - columns[2].cells] = name;
    }
}

/* The tid that three columns of an event give, or PFW_MISSING. */
static pfw_cell take_task(schedule *state, const pfw_table *batch, size_t column, size_t row)
{
    pfw_cell tid = pfw_cell_at(batch, column, row);
    pfw_cell name = pfw_cell_at(batch, column + 2, row);

    if (!pfw_cell_is_integer(tid))
        tid = pfw_cell_at(batch, column + 1, row);
    if (!pfw_cell_is_integer(tid))
        return PFW_MISSING;
    if (name != PFW_MISSING)
        name_task(state, tid, name, pfw_cell_at(batch, EVENT_TS, row));
    return tid;
}

static void add_time(schedule *state, size_t number, pfw_cell tid, int64_t time_ns)
{
    pfw_cell *sum_ns = find_row(state, state->stretches, &state->stretch_rows,
                                (pfw_cell[]){tid, (pfw_cell)number, 0}, 2);

    if (sum_ns)
        pfw_reporter_add(state->reporter, sum_ns, time_ns);
}

/* The task that ran at the start may have been switched out where events were lost. What follows
 * the last loss is of the task that ran at the end, if that is known. A stretch is suspect if
 * events may have been lost anywhere in it. */
static void end_stretch(schedule *state, size_t number, pfw_cell first_tid, pfw_cell last_tid,
                        int64_t now_ns, bool is_suspect)
{
    processor *cpu = &state->cpus.items[number];
    int64_t since_ns = cpu->has_data ? cpu->since_ns : state->first_ns;
    pfw_lost_stretch lost = {since_ns, now_ns};

    if (is_suspect || pfw_losses_find(&state->losses, number, since_ns, now_ns, &lost)) {
        lost.begin_ns = first_tid == PFW_MISSING ? since_ns : lost.begin_ns;
        lost.end_ns = last_tid == PFW_MISSING ? now_ns : lost.end_ns;
        cpu->unknown_ns += lost.end_ns - lost.begin_ns;
        add_time(state, number, first_tid, lost.begin_ns - since_ns);
        add_time(state, number, last_tid, now_ns - lost.end_ns);
    } else {
        add_time(state, number, first_tid == PFW_MISSING ? last_tid : first_tid, now_ns - since_ns);
    }
    cpu->since_ns = now_ns;
    cpu->has_data = true;
}

/* In order of time. A switch says who runs after it. Any other record only says who had run up to
 * it. */
static bool take(schedule *state, const pfw_table *batch, bool are_switches)
{
    for (size_t row = 0; row < batch->row_count; row++) {
        pfw_cell number = pfw_cell_at(batch, EVENT_CPU, row);

        if (number < 0 || (size_t)number >= state->cpus.count)
            continue;

        processor *cpu = &state->cpus.items[number];
        pfw_cell tid = cpu->has_switches && !are_switches
                           ? PFW_MISSING
                           : take_task(state, batch, EVENT_TASK, row);

        if (tid == PFW_MISSING)
            continue;

        pfw_cell before = are_switches ? take_task(state, batch, EVENT_PREVIOUS, row) : tid;

        pfw_cell running = cpu->has_switches ? cpu->running : PFW_MISSING;

        end_stretch(state, (size_t)number, running, before, pfw_cell_at(batch, EVENT_TS, row),
                    are_switches && state->losses.lacks_places && running != before);
        cpu->running = tid;
        cpu->has_switches = are_switches;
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
        state->cpus.items[number].last_ns = pfw_cell_at(*cpus, 2, row);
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

    pfw_plan_sort(plan, "ts", PFW_ASCENDING);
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
    PFW_TRY(pfw_losses_read(&state->losses, state->reporter, error));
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

static bool has_unknown_time(const schedule *state)
{
    bool has_some = false;

    for (size_t number = 0; number < state->cpus.count; number++)
        has_some |= state->cpus.items[number].unknown_ns > 0;
    return has_some;
}

static void add_notes(schedule *state, size_t measured, size_t estimated)
{
    if (measured + estimated == 0)
        pfw_reporter_note(
            state->reporter, PFW_NOTE_WARNING,
            "no sched_switch event; record one with 'trace-cmd record -e sched_switch' "
            "or 'lttng enable-event -k sched_switch'");
    if (estimated > 0)
        pfw_reporter_note(
            state->reporter, PFW_NOTE_WARNING,
            "%zu %s no sched_switch, so the times there are an estimate: each gap goes "
            "to the task of the record after it",
            estimated, pfw_plural((int64_t)estimated, "CPU has", "CPUs have"));
    if (has_unknown_time(state))
        pfw_reporter_note(state->reporter, PFW_NOTE_WARNING,
                          "where events are missing, the time is unknown, and is left out of "
                          "total and of each task's time");
}

static pfw_status write_cpus(schedule *state, pfw_error *error)
{
    static const pfw_column columns[] = {
        {.name = "cpu", .type = PFW_TYPE_ID},
        {.name = "idle", .type = PFW_TYPE_DURATION},
        {.name = "total", .type = PFW_TYPE_DURATION},
        {.name = "idle_percent", .type = PFW_TYPE_REAL},
        {.name = "estimate", .type = PFW_TYPE_BOOLEAN},
        {.name = "unknown", .type = PFW_TYPE_DURATION}, /* only where there is any */
    };
    const pfw_stage by_cpu = {.group_by = "cpu",
                              .aggregates = "idle=sum(if(tid == " IDLE_TID ", time, 0))",
                              .sort = "cpu"};
    pfw_reporter *reporter = state->reporter;
    pfw_table *cpus = pfw_reporter_section(
        reporter,
        (pfw_section_spec){"cpus", "CPUs", columns,
                           PFW_COUNT_OF(columns) - !has_unknown_time(state), .bar = "idle_percent",
                           .chart = PFW_CHART_COLUMNS, .series = {"idle_percent"}});
    pfw_table *idle;

    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open_table(state->stretches), by_cpu),
                             &idle, error));
    for (size_t number = 0, row = 0;
         idle->row_count > 0 && !state->losses.lacks_clock && number < state->cpus.count;
         number++) {
        const processor *cpu = &state->cpus.items[number];
        pfw_cell idle_ns = cpu->has_data ? pfw_cell_at(idle, 1, row++) : PFW_MISSING;
        pfw_cell total_ns =
            cpu->has_data ? state->last_ns - state->first_ns - cpu->unknown_ns : PFW_MISSING;
        bool has_times = cpu->has_data && !state->losses.lacks_unit;

        pfw_reporter_row(reporter, cpus,
                         (pfw_cell[]){(pfw_cell)number, has_times ? idle_ns : PFW_MISSING,
                                      has_times ? total_ns : PFW_MISSING,
                                      pfw_reporter_ratio(reporter, idle_ns, total_ns, 100),
                                      cpu->has_data ? !cpu->has_switches : PFW_MISSING,
                                      has_times ? cpu->unknown_ns : PFW_MISSING});
    }
    return PFW_OK;
}

static pfw_table *open_tasks(schedule *state, bool is_estimate)
{
    pfw_reporter *reporter = state->reporter;
    pfw_column *columns =
        pfw_arena_array(&reporter->scratch, TASK_CPUS + state->cpus.count, sizeof *columns);
    size_t count = TASK_CPUS;

    if (!columns)
        return NULL;
    columns[TASK_NAME] = (pfw_column){.name = "name", .type = PFW_TYPE_ANY};
    columns[TASK_TID] = (pfw_column){.name = "tid", .type = PFW_TYPE_ID};
    columns[TASK_RUN_TIME] = (pfw_column){"run_time", PFW_TYPE_DURATION, is_estimate, NULL};
    for (size_t number = 0; number < state->cpus.count; number++) {
        processor *cpu = &state->cpus.items[number];

        if (!cpu->has_data)
            continue;
        cpu->column = count;
        columns[count++] = (pfw_column){pfw_reporter_format(reporter, "cpu%zu", number),
                                        PFW_TYPE_DURATION, !cpu->has_switches, NULL};
    }
    return pfw_reporter_section(reporter,
                                (pfw_section_spec){"tasks", "Tasks", columns, count, .shown = 15});
}

/* Gives name, tid, run_time, cpu and time, with a task's rows together and the longest task first.
 */
static pfw_status total_tasks(schedule *state, pfw_table **rows, pfw_error *error)
{
    const pfw_stage of_tasks = {.where = "has(tid) and tid != " IDLE_TID};
    const pfw_stage by_task = {.group_by = "tid", .aggregates = "run_time=sum(time)"};
    const pfw_stage in_order = {.sort = "-run_time,tid,cpu",
                                .fields = "name,tid,run_time,cpu,time"};
    pfw_reporter *reporter = state->reporter;
    pfw_table *more;

    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open_table(state->stretches), of_tasks),
                             rows, error));
    PFW_TRY(
        pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open_table(*rows), by_task), &more, error));
    PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, *rows, more, 1, rows, error));
    PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, *rows, state->names, 1, rows, error));
    return pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open_table(*rows), in_order), rows,
                            error);
}

static pfw_status write_tasks(schedule *state, bool is_estimate, pfw_error *error)
{
    pfw_reporter *reporter = state->reporter;
    pfw_cell *cells =
        pfw_arena_array(&reporter->scratch, TASK_CPUS + state->cpus.count, sizeof *cells);
    pfw_table *tasks = open_tasks(state, is_estimate);
    pfw_table *rows;

    if (!tasks || !cells)
        return pfw_fail_memory(error);
    if (state->losses.lacks_clock || state->losses.lacks_unit)
        return PFW_OK; /* the run's own warning says why */
    PFW_TRY(total_tasks(state, &rows, error));
    for (size_t row = 0; row < rows->row_count; row++) {
        for (size_t at = 0; at < TASK_CPUS; at++)
            cells[at] = pfw_cell_at(rows, at, row);
        cells[state->cpus.items[pfw_cell_at(rows, TASK_CPUS, row)].column] =
            pfw_cell_at(rows, TASK_CPUS + 1, row);
        if (row + 1 < rows->row_count && pfw_cell_at(rows, TASK_TID, row + 1) == cells[TASK_TID])
            continue;
        pfw_reporter_row(reporter, tasks, cells);
        memset(cells, 0, tasks->column_count * sizeof *cells);
    }
    return PFW_OK;
}

static pfw_status write_schedule(schedule *state, pfw_error *error)
{
    size_t measured = 0;
    size_t estimated = 0;

    for (size_t number = 0; number < state->cpus.count; number++) {
        const processor *cpu = &state->cpus.items[number];

        /* A cut takes the later records of some CPUs, and leaves those of the others. */
        if (cpu->has_data && state->losses.is_cut)
            end_stretch(state, number, cpu->running, PFW_MISSING, cpu->last_ns, false);
        if (cpu->has_data)
            end_stretch(state, number, cpu->running, PFW_MISSING, state->last_ns,
                        state->losses.is_cut);
        measured += cpu->has_switches;
        estimated += cpu->has_data && !cpu->has_switches;
    }
    if (state->reporter->failed)
        return pfw_fail_memory(error);
    add_notes(state, measured, estimated);
    PFW_TRY(write_cpus(state, error));
    return write_tasks(state, estimated > 0, error);
}

static pfw_status make_idle(pfw_reporter *reporter, pfw_error *error)
{
    static const pfw_column stretches[] = {{.name = "tid", .type = PFW_TYPE_ID},
                                           {.name = "cpu", .type = PFW_TYPE_ID},
                                           {.name = "time", .type = PFW_TYPE_DURATION}};
    static const pfw_column names[] = {{.name = "tid", .type = PFW_TYPE_ID},
                                       {.name = "name", .type = PFW_TYPE_ANY},
                                       {.name = "ts", .type = PFW_TYPE_TIMESTAMP}};
    schedule state = {.reporter = reporter,
                      .first_ns = INT64_MAX,
                      .last_ns = INT64_MIN,
                      .stretches = pfw_working_table(reporter, stretches, PFW_COUNT_OF(stretches)),
                      .names = pfw_working_table(reporter, names, PFW_COUNT_OF(names))};
    pfw_status status =
        state.stretches && state.names ? read_schedule(&state, error) : pfw_fail_memory(error);

    if (status == PFW_OK)
        status = write_schedule(&state, error);
    free(state.cpus.items);
    pfw_dictionary_free(&state.stretch_rows);
    pfw_dictionary_free(&state.name_rows);
    return status;
}

const pfw_report_kind PFW_IDLE_REPORT = {
    .heading = "Idle CPUs and running tasks",
    .make = make_idle,
    .example = "trace.dat",
    .applies_to = PFW_ROLE(SWITCH),
};
