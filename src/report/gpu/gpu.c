/* What the GPUs did, and why they were idle. */
#include "report/gpu/sentences.h"
#include "report/gpu/totals.h"
#include "report/join.h"
#include "report/kinds.h"
#include "report/ranks/rows.h"

/* Each working table starts with a GPU's place in the list. */
#define PLACE                                                                                      \
    {                                                                                              \
        .name = "gpu", .type = PFW_TYPE_ID                                                         \
    }

static const pfw_column GPU_COLUMNS[] = {PLACE,
                                         PFW_TIME_COLUMN("span"),
                                         PFW_TIME_COLUMN("idle"),
                                         PFW_TIME_COLUMN("compute"),
                                         PFW_TIME_COLUMN("non_compute"),
                                         PFW_TIME_COLUMN("communication"),
                                         {.name = "overlap_percent", .type = PFW_TYPE_REAL}};

static const pfw_column LAUNCH_COLUMNS[] = {PLACE,
                                            {.name = "count", .type = PFW_TYPE_COUNT},
                                            PFW_TIME_COLUMN("sum"),
                                            PFW_TIME_COLUMN("p50"),
                                            PFW_TIME_COLUMN("p99"),
                                            PFW_TIME_COLUMN("max"),
                                            {.name = "deepest_queue", .type = PFW_TYPE_COUNT}};

static const pfw_column GAP_COLUMNS[] = {PLACE,
                                         {.name = "stream", .type = PFW_TYPE_ID},
                                         PFW_TIME_COLUMN("host_wait"),
                                         PFW_TIME_COLUMN("kernel_wait"),
                                         PFW_TIME_COLUMN("other"),
                                         {.name = "device", .type = PFW_TYPE_ID}};

typedef struct {
    pfw_reporter *reporter;
    pfw_gpus gpus;
    pfw_gpu_usages usages;
    pfw_table *times;
    pfw_table *launches;
    pfw_table *gaps;
    bool has_launches;
    bool has_several_devices; /* in one process */
} gpu_report;

static void add_times(gpu_report *self, pfw_cell place, const pfw_gpu_usage *usage)
{
    pfw_cell hidden_ns = usage->communication_ns - usage->exposed_ns;

    pfw_reporter_row(
        self->reporter, self->times,
        (pfw_cell[]){place, usage->span_ns, usage->idle_ns, usage->compute_ns,
                     usage->span_ns - usage->idle_ns - usage->compute_ns, usage->communication_ns,
                     pfw_reporter_ratio(self->reporter, hidden_ns, usage->communication_ns, 100)});
}

static void add_launches(gpu_report *self, pfw_cell place, const pfw_gpu_usage *usage)
{
    if (usage->delays.count)
        pfw_reporter_row(self->reporter, self->launches,
                         (pfw_cell[]){place, usage->delays.count,
                                      pfw_reporter_number(self->reporter, usage->delays.sum_ns),
                                      usage->median_delay_ns, usage->p99_delay_ns,
                                      usage->delays.most_ns, usage->deepest_queue});
}

static void add_gaps(gpu_report *self, pfw_cell place, const pfw_gpu_usage *usage)
{
    for (size_t at = 0; at < usage->streams.count; at++) {
        const pfw_gpu_stream *stream = &usage->streams.items[at];

        if (!stream->is_seen)
            continue;
        self->has_several_devices |= usage->devices > 1;
        pfw_reporter_row(
            self->reporter, self->gaps,
            (pfw_cell[]){place, stream->stream,
                         usage->has_launches ? stream->gaps_ns[PFW_HOST_WAIT] : PFW_MISSING,
                         stream->gaps_ns[PFW_KERNEL_WAIT], stream->gaps_ns[PFW_OTHER_WAIT],
                         stream->device});
    }
}

static pfw_status measure(gpu_report *self, pfw_error *error)
{
    const pfw_gpu_question all = {&self->gpus, PFW_MISSING, {INT64_MIN, INT64_MAX}, true};

    PFW_TRY(pfw_gpus_find(&self->gpus, self->reporter, error));
    PFW_TRY(pfw_gpus_measure(self->reporter, all, &self->usages, error));
    for (size_t at = 0; at < self->usages.count; at++) {
        const pfw_gpu_usage *usage = &self->usages.items[at];
        pfw_cell place = usage->gpu - self->gpus.list.items;

        self->has_launches |= usage->has_launches;
        add_times(self, place, usage);
        add_launches(self, place, usage);
        add_gaps(self, place, usage);
    }
    return PFW_OK;
}

/* The place becomes the rank. Where that does not tell GPUs apart, process and run_dir follow. */
static void add_section(const gpu_report *self, pfw_section_spec spec, pfw_table rows)
{
    pfw_reporter *reporter = self->reporter;
    const pfw_gpu *gpus = self->gpus.list.items;
    pfw_cell *processes = pfw_reporter_add_column(reporter, &rows, "process", PFW_TYPE_TEXT);
    pfw_cell *folders = pfw_reporter_add_column(reporter, &rows, "run_dir", PFW_TYPE_TEXT);
    bool needs_process = false;
    bool needs_folder = false;

    reporter->failed |= !processes || !folders;
    for (size_t at = 0; at < self->gpus.list.count; at++) {
        needs_folder |= gpus[at].run_dir != gpus[0].run_dir;
        needs_process |=
            gpus[at].rank == PFW_MISSING ||
            (at && gpus[at].rank == gpus[at - 1].rank && gpus[at].run_dir == gpus[at - 1].run_dir);
    }
    for (size_t row = 0; processes && folders && row < rows.row_count; row++) {
        const pfw_gpu *gpu = &gpus[pfw_cell_at(&rows, 0, row)];

        rows.columns[0].cells[row] = gpu->rank;
        processes[row] = gpu->process;
        folders[row] = gpu->run_dir;
    }
    if (reporter->failed)
        return;
    rows.columns[0].name = "rank";
    if (!needs_process)
        rows.columns[rows.column_count - 2] = rows.columns[rows.column_count - 1];
    rows.column_count -= (size_t)!needs_process + !needs_folder;
    spec.hides_empty = true;
    pfw_reporter_section_of(reporter, spec, &rows);
}

static pfw_status add_sections(gpu_report *self, pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;
    const pfw_section_spec gpus = {"gpus", "Time of each GPU", .shown = 16,
                                   .chart = PFW_CHART_STACKS,
                                   .series = {"compute", "non_compute", "idle"}};
    const pfw_stage by_stream = {.sort = "gpu,device,stream"};
    pfw_table *gaps;
    pfw_table *copies;
    pfw_clip clip;

    add_section(self, gpus, *self->times);
    PFW_TRY(pfw_clip_start_with_sums(reporter, &clip, error));
    PFW_TRY(pfw_gpu_add_kernels(reporter, &clip, error));
    PFW_TRY(pfw_gpu_add_operators(reporter, &clip, error));
    add_section(self,
                (pfw_section_spec){"launches", "Delay from a launch to its work", .shown = 16},
                *self->launches);

    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open_table(self->gaps), by_stream),
                             &gaps, error));

    pfw_table streams = *gaps;

    streams.column_count -= !self->has_several_devices;
    add_section(self, (pfw_section_spec){"gaps", "Idle time of each stream", .shown = 16}, streams);
    PFW_TRY(pfw_gpu_sum_copies(reporter, &self->gpus, &clip, &copies, error));
    add_section(self, (pfw_section_spec){"copies", "Copies", .shown = 16}, *copies);
    return PFW_OK;
}

static void tell(pfw_reporter *reporter, const char *folder, const char *sentence)
{
    if (sentence)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "%s%s", folder, sentence);
}

static pfw_status note_folder(pfw_reporter *reporter, const pfw_gpu_usage *usages, size_t count,
                              const char *folder, pfw_error *error)
{
    const pfw_gpu_usage *idlest = usages;
    const char *why;

    for (const pfw_gpu_usage *at = usages; at < usages + count; at++)
        idlest = at->idle_ns > idlest->idle_ns ? at : idlest;
    tell(reporter, folder, pfw_gpus_describe(reporter, usages, count));
    tell(reporter, folder, pfw_gpus_describe_devices(reporter, usages, count));
    tell(reporter, folder, pfw_gpus_describe_overlap(reporter, usages, count));
    if (!idlest->idle_ns || idlest->gpu->is_aggregated)
        return PFW_OK;

    PFW_TRY(pfw_gpu_explain_idle(reporter, idlest, &why, error));
    pfw_reporter_note(
        reporter, PFW_NOTE_FINDING, "%s%s time%s is %s%s. %s", folder,
        count > 1 ? "The longest idle" : "Its idle",
        pfw_selects_all_work(reporter) ? "" : " between selected work",
        pfw_human_time((double)idlest->idle_ns).text,
        count > 1 ? pfw_reporter_format(reporter, ", on %s", pfw_gpu_label(reporter, idlest->gpu))
                  : "",
        why);
    return PFW_OK;
}

static pfw_status note_folders(const gpu_report *self, pfw_error *error)
{
    const pfw_gpu_usage *usages = self->usages.items;
    size_t count = self->usages.count;

    for (size_t first = 0, end = 0, told = 0; first < count && told < PFW_DESCRIBED_JOBS;
         first = end, told++) {
        pfw_cell folder = usages[first].gpu->run_dir;

        while (end < count && usages[end].gpu->run_dir == folder)
            end++;
        PFW_TRY(note_folder(
            self->reporter, usages + first, end - first,
            end - first == count
                ? ""
                : pfw_reporter_format(self->reporter, "[%s] ",
                                      pfw_texts_get(self->reporter->texts, folder).data),
            error));
    }
    return PFW_OK;
}

static void note_method(const gpu_report *self)
{
    pfw_reporter *reporter = self->reporter;

    if (!(reporter->roles & PFW_ROLES_OF_GPU) && !self->usages.count)
        pfw_reporter_note(
            reporter, PFW_NOTE_WARNING, "%s",
            reporter->options->selection ? "no selected event is GPU work"
            : pfw_selects_profile(reporter)
                ? "this profile has no GPU work; it needs ProfilerActivity.CUDA among "
                  "its activities"
                : "no GPU work; record it with PyTorch's profiler and "
                  "export_chrome_trace, or with a DFTracer built for CUDA or HIP");
    else if (self->usages.count && !self->has_launches)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no GPU work has the correlation of a recorded launch, so there are no "
                          "operators or delays, and other holds host_wait");
    pfw_reporter_note(
        reporter, PFW_NOTE_METHOD,
        "A GPU's span runs from its first work to its last, and is idle, compute, or non_compute: "
        "communication and copies that compute does not hide. A gap is host_wait if the next "
        "launch starts in it, else kernel_wait if under 30 us. A stream is idle while another "
        "works, "
        "too.");
}

static pfw_status make(gpu_report *self, pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;
    const pfw_expression *test = pfw_gpu_work_test(reporter);

    self->times = pfw_working_table(reporter, GPU_COLUMNS, PFW_COUNT_OF(GPU_COLUMNS));
    self->launches = pfw_working_table(reporter, LAUNCH_COLUMNS, PFW_COUNT_OF(LAUNCH_COLUMNS));
    self->gaps = pfw_working_table(reporter, GAP_COLUMNS, PFW_COUNT_OF(GAP_COLUMNS));
    if (reporter->failed)
        return pfw_fail_memory(error);

    PFW_TRY(pfw_reporter_keep_single(reporter, reporter->options->selection, &test, error));
    PFW_TRY(measure(self, error));
    PFW_TRY(add_sections(self, error));
    PFW_TRY(note_folders(self, error));
    note_method(self);
    return PFW_OK;
}

static pfw_status make_gpu(pfw_reporter *reporter, pfw_error *error)
{
    gpu_report self = {.reporter = reporter};
    pfw_status status = make(&self, error);

    pfw_gpus_free(&self.gpus);
    pfw_gpu_usages_free(&self.usages);
    return status;
}

const pfw_report_kind PFW_GPU_REPORT = {
    .heading = "What the GPUs did",
    .make = make_gpu,
    .example = "profile/ --step 5-9",
    .applies_to = PFW_ROLES_OF_GPU,
};
