/* /api/cpus: a picture of what ran on some CPUs, from the sched_switch events of a kernel trace.
 * With the parameter estimate it is from all of ftrace's records, as pfw-report idle has it for a
 * CPU without switches: each gap goes to the task of the record after it. */
#include <inttypes.h>

#include "model/run.h"
#include "view/track_choice.h"

/* ftrace calls a thread's id its pid, and LTTng its tid. */
#define SWITCH_FIELDS                                                                              \
    "args.cpu,ts,coalesce(args.prev_pid,args.prev_tid),args.prev_comm,"                            \
    "coalesce(args.next_pid,args.next_tid),args.next_comm"

#define RECORD_FIELDS "args.cpu,ts,tid,args.comm,next=tid,next_comm=args.comm"

enum {
    CPU,
    TS,
    PREVIOUS, /* an id and a name, as is the next */
    NEXT = PREVIOUS + 2,
    IDLE_ID = 0
};

typedef struct {
    pfw_cell id;
    pfw_cell name;
} task;

typedef struct {
    int64_t since_ns;
    task running;
} processor;

typedef struct {
    pfw_picture picture;
    pfw_dictionary strips; /* by the CPU's number */
    processor cpus[PFW_MAX_TRACKS];
    pfw_texts *texts;
    bool has_density;
} schedule;

static task task_at(const pfw_table *switches, size_t column, size_t row)
{
    return (task){switches->columns[column].cells[row], switches->columns[column + 1].cells[row]};
}

/* A task can be called 42, which as an argument is a number. */
static uint32_t name_of(schedule *self, task ran)
{
    char digits[sizeof "-9223372036854775808"];
    pfw_cell name = ran.name;

    if (!pfw_cell_is_text(name)) {
        snprintf(digits, sizeof digits, "%" PRId64, name == PFW_MISSING ? ran.id : name);
        name = pfw_texts_add(self->texts, pfw_bytes_of(digits));
        self->picture.failed |= name == PFW_MISSING;
    }
    return name == PFW_MISSING ? 0 : (uint32_t)pfw_text_number(name);
}

static void draw_task(schedule *self, uint32_t strip, task ran, int64_t until_ns)
{
    const pfw_grid *grid = &self->picture.grid;
    int64_t since_ns = self->cpus[strip].since_ns;
    double columns = ((double)until_ns - (double)since_ns + 1) * grid->columns_per_ns;

    if (!pfw_cell_is_integer(ran.id) || ran.id == IDLE_ID || until_ns < since_ns ||
        until_ns < grid->begin_ns || since_ns >= grid->end_ns)
        return;

    uint32_t name = name_of(self, ran);

    if (columns >= 1 || !self->has_density)
        pfw_picture_add_span(&self->picture, strip,
                             (pfw_span){.slice = {since_ns, until_ns, .name = name}});
    else
        pfw_picture_add_summary(&self->picture, &(pfw_summary_slice){strip, 0, name, since_ns,
                                                                     until_ns, 1, (float)columns});
}

static bool is_crowded(const schedule *self)
{
    return !self->has_density && self->picture.span_count > PFW_MOST_SINGLE_EVENTS;
}

/* In order of time. A switch tells what ran up to it, under the name that an exec has given it. */
static pfw_status take_switches(void *context, unsigned worker, const pfw_table *switches,
                                pfw_error *error)
{
    schedule *self = context;

    (void)worker, (void)error;
    for (size_t row = 0; row < switches->row_count; row++) {
        pfw_cell cpu = switches->columns[CPU].cells[row];
        int64_t now_ns = switches->columns[TS].cells[row];
        uint32_t strip = pfw_dictionary_find(&self->strips, PFW_BYTES_OF_VALUE(cpu));

        if (strip == PFW_NO_ID)
            continue;
        draw_task(self, strip, task_at(switches, PREVIOUS, row), now_ns);
        self->cpus[strip] = (processor){now_ns, task_at(switches, NEXT, row)};
    }
    return is_crowded(self) ? PFW_END : PFW_OK;
}

static pfw_status read_switches(schedule *self, const pfw_call *call, pfw_bounds ts,
                                pfw_stage stage, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open(call->selection);
    pfw_builder *builder = pfw_plan_builder(plan);
    bool is_estimate = pfw_call_text(call, "estimate");

    pfw_plan_filter(plan, is_estimate ? pfw_expr_has(builder, "args.comm")
                                      : pfw_expr_is(builder, "name", pfw_bytes_of("sched_switch")));
    pfw_plan_filter(plan, pfw_expr_between(builder, "ts", ts.least, ts.most));
    stage.fields = is_estimate ? RECORD_FIELDS : SWITCH_FIELDS;
    plan = pfw_plan_add_stages(plan, &stage, 1);

    pfw_sink sink = {.emit = take_switches, .context = self};
    pfw_status status = pfw_plan_run(call->viewer->run, plan, &sink, NULL, error);

    pfw_plan_close(plan);
    return status;
}

static pfw_status draw(schedule *self, const pfw_call *call, pfw_error *error)
{
    const pfw_grid *grid = &self->picture.grid;
    int64_t last_ns = PFW_MAX(pfw_run_describe(call->viewer->run)->last_ns, grid->origin_ns);
    const pfw_stage last = {.sort = "-ts", .limited = true, .limit = 1, .per = "args.cpu"};
    const pfw_stage all = {.sort = "ts"};
    const pfw_stage first = {.sort = "ts", .limited = true, .limit = 1, .per = "args.cpu"};

    pfw_picture_clear(&self->picture);
    for (size_t strip = 0; strip < self->picture.strip_count; strip++)
        self->cpus[strip] = (processor){.since_ns = grid->origin_ns};
    PFW_TRY(
        read_switches(self, call, (pfw_bounds){grid->origin_ns, grid->begin_ns - 1}, last, error));
    PFW_TRY(read_switches(self, call, (pfw_bounds){grid->begin_ns, grid->end_ns - 1}, all, error));
    PFW_TRY(read_switches(self, call, (pfw_bounds){grid->end_ns, last_ns}, first, error));
    for (uint32_t strip = 0; strip < self->picture.strip_count; strip++)
        draw_task(self, strip, self->cpus[strip].running, last_ns);
    return PFW_OK;
}

static pfw_status read_cpus(schedule *self, const char *list, pfw_error *error)
{
    pfw_picture *picture = &self->picture;

    for (char separator = ','; separator; separator = *list++) {
        int64_t cpu;

        if (!list || separator != ',' || picture->strip_count == PFW_MAX_TRACKS)
            return pfw_fail(error, PFW_USAGE, "cpus must list 1 to %d numbers, as in cpus=0,1,2",
                            PFW_MAX_TRACKS);
        PFW_TRY(pfw_list_next_number(&list, &cpu, error));

        uint32_t strip = pfw_dictionary_add(&self->strips, PFW_BYTES_OF_VALUE(cpu));

        if (strip == PFW_NO_ID)
            return pfw_fail_memory(error);
        picture->strips[strip].track = (size_t)cpu;
        picture->strip_count = self->strips.keys.count;
    }
    return PFW_OK;
}

static pfw_status answer(schedule *self, pfw_call *call, pfw_error *error)
{
    PFW_TRY(pfw_grid_read(&self->picture.grid, call, error));
    PFW_TRY(read_cpus(self, pfw_call_text(call, "cpus"), error));
    PFW_TRY(pfw_call_select(call, error));
    PFW_TRY(draw(self, call, error));
    self->has_density = is_crowded(self);
    if (self->has_density)
        PFW_TRY(draw(self, call, error));
    return pfw_picture_write(&self->picture, call, error);
}

pfw_status pfw_answer_cpus(pfw_call *call, pfw_error *error)
{
    schedule self = {.picture.has_depths = true, .texts = call->viewer->run->texts};
    pfw_status status = answer(&self, call, error);

    pfw_picture_clear(&self.picture);
    pfw_dictionary_free(&self.strips);
    return status;
}
