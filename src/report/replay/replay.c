/* A job for fio that repeats the selected I/O, and an account of what it leaves out. */
#include <inttypes.h>

#include "base/hash.h"
#include "report/kinds.h"
#include "report/notes.h"
#include "report/replay/job.h"
#include "report/write.h"

enum {
    /* fio keeps each job's files in 8 shared pools of 16 MiB, and --alloc-size adds 8 more. */
    FIO_POOLS = 8,
    FIO_POOL_KIB = 16 << 10,
    FIO_FILE_BYTES = 512, /* without the path */
};

const char *const PFW_REPLAY_TABLES[] = {"repeated", "left_out", PFW_NOTES, NULL};

typedef struct {
    pfw_reporter *reporter;
    pfw_replay_calls calls;
    pfw_replay_paths paths;
    pfw_replay_folder *folder;
    pfw_iologs logs;
    pfw_replay_layout layout;
} replay;

/* Of the classes in [first, end). */
static pfw_replay_total sum_of(const replay *self, size_t first, size_t end)
{
    pfw_replay_total sum = {0, PFW_MISSING, PFW_MISSING};

    for (size_t at = first; at < end; at++) {
        pfw_reporter_add(self->reporter, &sum.calls, self->calls.totals[at].calls);
        pfw_reporter_add(self->reporter, &sum.bytes, self->calls.totals[at].bytes);
        pfw_reporter_add(self->reporter, &sum.time, self->calls.totals[at].time);
    }
    return sum;
}

static pfw_cell time_percent(const replay *self, pfw_cell time)
{
    return pfw_reporter_ratio(self->reporter, time, sum_of(self, 0, PFW_REPLAY_CLASSES).time, 100);
}

/* Aggregated rows can claim more calls than a cell holds. */
static pfw_human spell_count(const replay *self, pfw_cell count)
{
    return pfw_cell_is_integer(count) ? pfw_human_count(count)
                                      : pfw_human_real(pfw_reporter_real(self->reporter, count));
}

static const char *counted(const replay *self, pfw_cell count, const char *one, const char *many)
{
    return pfw_reporter_format(self->reporter, "%s %s", spell_count(self, count).text,
                               pfw_plural(count, one, many));
}

/* Such as "metadata (1,204), failed (3)". */
static const char *list_reasons(const replay *self)
{
    pfw_buffer text = {0};

    for (size_t at = PFW_REPLAY_ACTIONS; at < PFW_REPLAY_CLASSES; at++)
        if (self->calls.totals[at].calls)
            pfw_buffer_format(&text, "%s%s (%s)", text.length ? ", " : "",
                              PFW_REPLAY_CLASS_NAMES[at],
                              spell_count(self, self->calls.totals[at].calls).text);
    return pfw_reporter_keep(self->reporter, &text);
}

static const char *tell_repeated(const replay *self)
{
    pfw_reporter *reporter = self->reporter;
    pfw_replay_total repeated = sum_of(self, 0, PFW_REPLAY_ACTIONS);

    return pfw_reporter_format(
        reporter, "The replay repeats %s of %s, which move %s in %s over %s.",
        counted(self, repeated.calls, "call", "calls"),
        counted(self, (pfw_cell)self->logs.processes.count, "process", "processes"),
        pfw_human_bytes(pfw_reporter_real(reporter, repeated.bytes)).text,
        counted(self, (pfw_cell)self->logs.files.count, "file", "files"),
        pfw_human_time((double)self->logs.span_ns).text);
}

static const char *tell_left_out(const replay *self)
{
    pfw_reporter *reporter = self->reporter;
    pfw_replay_total left_out = sum_of(self, PFW_REPLAY_ACTIONS, PFW_REPLAY_CLASSES);
    pfw_cell percent = time_percent(self, left_out.time);
    const char *share = percent == PFW_MISSING
                            ? ""
                            : pfw_reporter_format(reporter, ", with %s%% of the I/O time",
                                                  pfw_human_real(pfw_cell_real(percent)).text);

    if (left_out.calls == 0)
        return "It leaves out no selected I/O call.";
    return pfw_reporter_format(reporter, "It leaves out %s that fio cannot repeat%s: %s.",
                               counted(self, left_out.calls, "call", "calls"), share,
                               list_reasons(self));
}

/* What stands between "fio" and the job. */
static const char *fio_options(const replay *self)
{
    uint64_t files = self->logs.files.count;

    for (size_t at = 0; at < self->logs.processes.count; at++)
        files += (uint64_t)self->logs.processes.items[at].file_count;

    uint64_t pool_kib = files * (FIO_FILE_BYTES + strlen(self->paths.prefix)) / 1024 / FIO_POOLS;

    if (pool_kib < FIO_POOL_KIB)
        return "";
    return pfw_reporter_format(self->reporter, "--alloc-size=%" PRIu64 " ", pool_kib);
}

static const char *tell_usage(const replay *self, const char *folder)
{
    return pfw_reporter_format(self->reporter,
                               "In the folder %s, run `fio %s" PFW_REPLAY_JOB
                               "`, or without the pauses `fio "
                               "%s--replay_no_stall=1 " PFW_REPLAY_JOB "`.",
                               folder, fio_options(self), fio_options(self));
}

static void add_table(const replay *self, const char *name, const char *title, const char *key,
                      size_t first, size_t end)
{
    const pfw_column columns[] = {
        {key, .type = PFW_TYPE_TEXT},
        {"calls", .type = PFW_TYPE_COUNT},
        {"bytes", .type = PFW_TYPE_BYTES},
        {"time", .type = PFW_TYPE_DURATION},
        {"time_percent", .type = PFW_TYPE_REAL},
    };
    pfw_reporter *reporter = self->reporter;
    pfw_table *table =
        pfw_reporter_section(reporter, (pfw_section_spec){name, title, PFW_COLUMNS(columns)});

    for (size_t at = first; at < end; at++) {
        pfw_replay_total total = self->calls.totals[at];

        if (total.calls)
            pfw_reporter_row(reporter, table,
                             (pfw_cell[]){pfw_reporter_text(reporter, PFW_REPLAY_CLASS_NAMES[at]),
                                          total.calls, total.bytes, total.time,
                                          time_percent(self, total.time)});
    }
}

/* fio looks for each line's file in a list, and a process starts once its own log is loaded. */
static void warn_of_late_start(const replay *self)
{
    const double slow_search = 1e9; /* lines times files, which takes it about 3 s */

    for (size_t at = 0; at < self->logs.processes.count; at++) {
        const pfw_replay_process *process = &self->logs.processes.items[at];

        if ((double)process->line_count * (double)process->file_count < slow_search)
            continue;
        pfw_reporter_note(self->reporter, PFW_NOTE_WARNING,
                          "fio takes seconds to minutes to load an iolog of %s lines on %s files, "
                          "such as " PFW_REPLAY_IOLOG ", and starts that process so much later; "
                          "to keep the processes in step, select less, as with --during",
                          pfw_human_count(process->line_count).text,
                          pfw_human_count(process->file_count).text, at + 1);
        return;
    }
}

static void warn(const replay *self)
{
    const pfw_replay_total *totals = self->calls.totals;
    pfw_cell unplaced = totals[PFW_REPLAY_NO_OFFSET].calls;

    if (unplaced)
        pfw_reporter_note(self->reporter, PFW_NOTE_WARNING,
                          "the replay lacks %s whose offset is not known, as after an append or a "
                          "dup; see OFFSETS in pfw-query(1)",
                          counted(self, unplaced, "transfer", "transfers"));
    if (totals[PFW_REPLAY_AGGREGATED].calls)
        pfw_reporter_note(self->reporter, PFW_NOTE_WARNING,
                          "the replay lacks %s in aggregated rows; " PFW_RECORD_SINGLY,
                          counted(self, totals[PFW_REPLAY_AGGREGATED].calls, "call", "calls"));
    if (*fio_options(self))
        pfw_reporter_note(self->reporter, PFW_NOTE_WARNING,
                          "for so many files fio needs more memory: run `fio %s" PFW_REPLAY_JOB "`",
                          fio_options(self));
}

static void tell(const replay *self)
{
    pfw_reporter *reporter = self->reporter;

    pfw_reporter_note(reporter, PFW_NOTE_FINDING, "%s", tell_repeated(self));
    pfw_reporter_note(reporter, PFW_NOTE_FINDING, "%s", tell_left_out(self));
    pfw_reporter_note(reporter, PFW_NOTE_FINDING, "%s",
                      tell_usage(self, reporter->options->folder));
    pfw_reporter_note(
        reporter, PFW_NOTE_FINDING, "fio works in the new folder %s%s.", self->paths.data,
        !self->layout.file_count
            ? ""
            : pfw_reporter_format(reporter, ", where it first makes %s of %s to read",
                                  counted(self, (pfw_cell)self->layout.file_count, "file", "files"),
                                  pfw_human_bytes((double)self->layout.bytes).text));
    add_table(self, PFW_REPLAY_TABLES[0], "Calls that fio repeats", "action", 0,
              PFW_REPLAY_ACTIONS);
    add_table(self, PFW_REPLAY_TABLES[1], "Calls that it leaves out", "reason", PFW_REPLAY_ACTIONS,
              PFW_REPLAY_CLASSES);
    pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                      "Times are as traced. fio makes one call at a time for each process, and "
                      "no process waits for another. A STDIO call becomes a system call, without "
                      "the stream's buffer.");
    warn(self);
    warn_of_late_start(self);
}

static pfw_status check_calls(const replay *self, pfw_error *error)
{
    const pfw_replay_total *totals = self->calls.totals;

    if (self->calls.process_count > PFW_MOST_REPLAYED_PROCESSES)
        return pfw_fail(error, PFW_BAD_INPUT,
                        "fio can replay %s processes, and %s do I/O here; select fewer, as with "
                        "--rank, --host or --during",
                        pfw_human_count(PFW_MOST_REPLAYED_PROCESSES).text,
                        pfw_human_count((int64_t)self->calls.process_count).text);
    if (self->calls.process_count > 0)
        return PFW_OK;
    if (!*list_reasons(self))
        return pfw_fail(error, PFW_BAD_INPUT, "nothing to replay: %s",
                        self->reporter->options->selection ? "no I/O call is selected"
                                                           : PFW_NO_IO_CALLS);
    return pfw_fail(error, PFW_BAD_INPUT,
                    "nothing to replay, since fio can repeat none of the I/O calls: %s%s",
                    list_reasons(self),
                    totals[PFW_REPLAY_AGGREGATED].calls ? "; " PFW_RECORD_SINGLY
                    : totals[PFW_REPLAY_NO_FILE].calls || totals[PFW_REPLAY_NO_SIZE].calls
                        ? "; " PFW_RECORD_ARGUMENTS
                        : "");
}

/* Replays of different calls get different folders, and the same calls the same files. */
static uint64_t seed_of(const replay *self)
{
    uint64_t seed = pfw_hash_integer(self->calls.first_ns, 0);

    for (size_t at = 0; at < PFW_REPLAY_CLASSES; at++)
        seed = pfw_hash_integer(self->calls.totals[at].calls, seed);
    return seed;
}

static pfw_status make(replay *self, pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;

    PFW_TRY(pfw_replay_count_calls(reporter, &self->calls, error));
    PFW_TRY(check_calls(self, error));
    PFW_TRY(pfw_replay_choose_paths(reporter, seed_of(self), &self->paths, error));

    PFW_TRY(pfw_replay_folder_open(reporter->options->folder, reporter->run, &self->folder, error));
    PFW_TRY(pfw_iologs_write(reporter, &self->calls, self->paths.prefix, self->folder, &self->logs,
                             error));

    const char *comment = pfw_reporter_format(
        reporter, "; Written by pfw-report replay, for fio 3.31 or later.\n; %s\n; %s\n; %s\n",
        tell_repeated(self), tell_left_out(self), tell_usage(self, "of this file"));

    PFW_TRY(pfw_replay_write_job(reporter, self->folder, &self->paths, &self->logs, comment,
                                 &self->layout, error));
    tell(self);
    /* A text that memory was too short for is empty, and so would a path be. */
    return reporter->failed ? pfw_fail_memory(error)
                            : pfw_replay_folder_commit(self->folder, error);
}

static pfw_status make_replay(pfw_reporter *reporter, pfw_error *error)
{
    replay self = {.reporter = reporter};
    pfw_status status = make(&self, error);

    pfw_iologs_free(&self.logs);
    pfw_replay_folder_close(self.folder);
    return status;
}

static pfw_status check_options(const pfw_report_options *options, pfw_error *error)
{
    if (!options->root || !*options->root || !options->folder || !*options->folder)
        return pfw_fail(error, PFW_USAGE,
                        "replay needs a folder for fio's files and one for its job, as in: "
                        "pfw-report replay run/ --root /scratch/me -o replay/");
    return PFW_OK;
}

static const pfw_report_option OPTIONS[] = {
    {"root", "DIR", PFW_REPORT_TEXT, PFW_REPORT_MEMBER(root),
     "the folder under which fio reads and writes"},
    {0},
};

const pfw_report_kind PFW_REPLAY_REPORT = {
    .heading = "A job for fio",
    .make = make_replay,
    .example = "run/ --root /scratch/me -o replay/",
    .options = OPTIONS,
    .check = check_options,
};
