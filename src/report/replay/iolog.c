/* What fio accepts is as in its iolog.c, of version 3.33. It stops at an action on a file that is
 * not open, at a second open, and at a read past a file's end. */
#include "report/replay/iolog.h"

#include "report/replay/paths.h"
#include "sketch/intervals.h"
#include "write/cell.h"

enum {
    MOST_OPEN_FILES = 512,            /* half of the usual limit on descriptors */
    MOST_TRANSFER_BYTES = 0x7ffff000, /* of one call on Linux */
};

/* What the current process has done with a traced file. */
typedef struct {
    size_t number;  /* in the files, from 1; 0 while no process has needed it */
    size_t process; /* of which the rest speak */
    struct use {
        bool is_added;
        bool has_traced_open; /* that no line repeats yet */
        uint32_t open_place;  /* in the open files, from 1; 0 while it is closed */
        int64_t open_ns;
        pfw_cell open_dur;
        int64_t written_bytes; /* from 0, without a gap */
    } use;
} file_state;

typedef struct {
    pfw_reporter *reporter;
    pfw_replay_calls *calls;
    pfw_replay_folder *folder;
    pfw_iologs *logs;
    pfw_bytes prefix;
    pfw_buffer *text;  /* the folder's */
    pfw_interval span; /* of the replay, on the trace's clock */
    pfw_dictionary traced_files;
    PFW_ARRAY(file_state) states; /* by the id in traced_files */
    pfw_status status;
    pfw_error *error;

    /* Of the current process. */
    pfw_cell key[PFW_REPLAY_PROCESS + 1];
    size_t process; /* counts those without an iolog too */
    bool has_log;
    bool has_transfer;
    int64_t now_ns; /* of the last line, since the start of the replay */
    uint32_t last_file;
    uint32_t open_files[MOST_OPEN_FILES];
    uint32_t open_count;
} writer;

static pfw_replay_file *file_of(const writer *self, uint32_t id)
{
    return &self->logs->files.items[self->states.items[id].number - 1];
}

static pfw_replay_process *current_process(const writer *self)
{
    return &self->logs->processes.items[self->logs->processes.count - 1];
}

static void put_number(const writer *self, int64_t number, char after)
{
    pfw_render_number(self->text, self->reporter->texts, PFW_TYPE_COUNT, number);
    pfw_buffer_add_byte(self->text, after);
}

/* A negative offset is for an action without one. */
static void put_line(writer *self, uint32_t id, const char *action, int64_t offset, int64_t size)
{
    /* Microseconds, from 1 since fio takes 0 for no time, and does not pause after it. */
    put_number(self, self->now_ns / 1000 + 1, ' ');
    pfw_buffer_add(self->text, self->prefix);
    pfw_buffer_add(self->text, file_of(self, id)->name);
    pfw_buffer_add_byte(self->text, ' ');
    pfw_buffer_add_text(self->text, action);
    pfw_buffer_add_byte(self->text, offset < 0 ? '\n' : ' ');
    if (offset >= 0) {
        put_number(self, offset, ' ');
        put_number(self, size, '\n');
    }
    current_process(self)->line_count++;
}

/* A stray call is moved to the run's edge, or it would be a pause of years. */
static void advance(writer *self, int64_t ts_ns)
{
    int64_t inside_ns = PFW_MAX(self->span.begin_ns, PFW_MIN(ts_ns, self->span.end_ns));

    self->now_ns = PFW_MAX(self->now_ns, (int64_t)PFW_MIN((pfw_wide)inside_ns - self->span.begin_ns,
                                                          (pfw_wide)INT64_MAX));
}

static void count_as_repeated(writer *self, pfw_replay_class action, pfw_cell dur)
{
    pfw_replay_total *totals = self->calls->totals;

    totals[action].calls++;
    totals[PFW_REPLAY_METADATA].calls--;
    if (!pfw_cell_is_integer(dur))
        return;
    pfw_reporter_add(self->reporter, &totals[action].time, dur);
    pfw_reporter_add(self->reporter, &totals[PFW_REPLAY_METADATA].time,
                     pfw_reporter_number(self->reporter, -(pfw_wide)dur));
}

static void close_file(writer *self, uint32_t id)
{
    struct use *use = &self->states.items[id].use;
    uint32_t moved = self->open_files[--self->open_count];

    put_line(self, id, "close", -1, 0);
    self->open_files[use->open_place - 1] = moved;
    self->states.items[moved].use.open_place = use->open_place;
    use->open_place = 0;
}

static void end_process(writer *self)
{
    /* fio refuses a log of syncs alone. It takes an empty read for the end, and makes no call. */
    if (self->has_log && !self->has_transfer) {
        if (!self->states.items[self->last_file].use.open_place)
            put_line(self, self->last_file, "open", -1, 0);
        put_line(self, self->last_file, "read", 0, 0);
    }
    while (self->has_transfer && self->open_count > 0)
        close_file(self, self->open_files[self->open_count - 1]);

    self->process++;
    self->has_log = self->has_transfer = false;
    self->now_ns = 0;
    self->open_count = 0;
}

static pfw_status start_log(writer *self)
{
    pfw_iologs *logs = self->logs;

    if (!PFW_PUSH(logs->processes, (pfw_replay_process){self->key[PFW_REPLAY_RANK],
                                                        self->key[PFW_REPLAY_PROCESS], 0, 0}))
        return pfw_fail_memory(self->error);
    PFW_TRY(pfw_replay_folder_start(
        self->folder, pfw_reporter_format(self->reporter, PFW_REPLAY_IOLOG, logs->processes.count),
        self->error));
    pfw_buffer_add_text(self->text, "fio version 3 iolog\n");
    self->has_log = true;
    return PFW_OK;
}

/* fio never pauses before a log's first line. That is an add, which has the time of the line before
 * it, so a process that began late still does. */
static pfw_status add_file(writer *self, uint32_t id, pfw_cell traced)
{
    file_state *state = &self->states.items[id];
    pfw_iologs *logs = self->logs;

    if (!self->has_log)
        PFW_TRY(start_log(self));
    if (!state->number) {
        const char *name = pfw_replay_file_name(self->reporter, logs->files.count + 1, traced);

        if (!PFW_PUSH(logs->files, (pfw_replay_file){traced, pfw_bytes_of(name), 0}))
            return pfw_fail_memory(self->error);
        state->number = logs->files.count;
    }
    put_line(self, id, "add", -1, 0);
    state->use.is_added = true;
    current_process(self)->file_count++;
    return PFW_OK;
}

/* An open waits for a call that needs it: it may have failed, or be of a folder. */
static void open_file(writer *self, uint32_t id, int64_t needed_ns)
{
    struct use *use = &self->states.items[id].use;

    if (self->open_count == MOST_OPEN_FILES)
        close_file(self, self->open_files[0]);
    advance(self, use->has_traced_open ? use->open_ns : needed_ns);
    if (use->has_traced_open)
        count_as_repeated(self, PFW_REPLAY_OPEN, use->open_dur);
    put_line(self, id, "open", -1, 0);
    self->open_files[self->open_count++] = id;
    use->open_place = self->open_count;
    use->has_traced_open = false;
}

static void transfer(writer *self, uint32_t id, const pfw_cell *call)
{
    int64_t *written_bytes = &self->states.items[id].use.written_bytes;
    int64_t *needed_bytes = &file_of(self, id)->needed_bytes;
    int64_t offset = call[PFW_REPLAY_OFFSET];
    int64_t end = offset + call[PFW_REPLAY_SIZE];

    /* Jobs do not wait for each other, so only a process's own writes are sure to come first. */
    if (call[PFW_REPLAY_ACTION] == PFW_REPLAY_READ && end > *written_bytes)
        *needed_bytes = PFW_MAX(*needed_bytes, end);
    if (call[PFW_REPLAY_ACTION] == PFW_REPLAY_WRITE && offset <= *written_bytes)
        *written_bytes = PFW_MAX(*written_bytes, end);

    for (; offset < end; offset += MOST_TRANSFER_BYTES)
        put_line(self, id, PFW_REPLAY_CLASS_NAMES[call[PFW_REPLAY_ACTION]], offset,
                 PFW_MIN(end - offset, (int64_t)MOST_TRANSFER_BYTES));
    self->has_transfer = true;
}

static pfw_status repeat(writer *self, uint32_t id, const pfw_cell *call)
{
    const struct use *use = &self->states.items[id].use;

    if (!use->is_added)
        PFW_TRY(add_file(self, id, call[PFW_REPLAY_FILE]));
    if (!use->open_place)
        open_file(self, id, call[PFW_REPLAY_TS]);

    advance(self, call[PFW_REPLAY_TS]);
    if (call[PFW_REPLAY_ACTION] <= PFW_REPLAY_WRITE)
        transfer(self, id, call);
    else
        put_line(self, id, PFW_REPLAY_CLASS_NAMES[call[PFW_REPLAY_ACTION]], 0, 0);
    self->last_file = id;
    self->logs->span_ns = PFW_MAX(self->logs->span_ns, self->now_ns);
    return pfw_replay_folder_drain(self->folder, self->error);
}

static pfw_status take_call(writer *self, const pfw_cell *call)
{
    uint32_t id = pfw_number_cells(&self->traced_files, &call[PFW_REPLAY_FILE], 1);

    if (id == PFW_NO_ID || !PFW_EXTEND(self->states, (size_t)id + 1))
        return pfw_fail_memory(self->error);
    if (memcmp(self->key, call, sizeof self->key) != 0) {
        end_process(self);
        memcpy(self->key, call, sizeof self->key);
    }

    file_state *state = &self->states.items[id];

    if (state->process != self->process)
        *state = (file_state){.number = state->number, .process = self->process};
    if (call[PFW_REPLAY_ACTION] < PFW_REPLAY_OPEN)
        return repeat(self, id, call);

    state->use.has_traced_open = call[PFW_REPLAY_ACTION] == PFW_REPLAY_OPEN;
    state->use.open_ns = call[PFW_REPLAY_TS];
    state->use.open_dur = call[PFW_REPLAY_DUR];
    if (call[PFW_REPLAY_ACTION] == PFW_REPLAY_CLOSE && state->use.open_place) {
        advance(self, call[PFW_REPLAY_TS]);
        count_as_repeated(self, PFW_REPLAY_CLOSE, call[PFW_REPLAY_DUR]);
        close_file(self, id);
    }
    return PFW_OK;
}

static bool take_batch(void *context, const pfw_table *batch)
{
    writer *self = context;
    pfw_cell call[PFW_REPLAY_COLUMNS];

    for (size_t row = 0; row < batch->row_count && self->status == PFW_OK; row++) {
        for (size_t at = 0; at < PFW_REPLAY_COLUMNS; at++)
            call[at] = pfw_cell_at(batch, at, row);
        self->status = take_call(self, call);
    }
    return self->status == PFW_OK;
}

pfw_status pfw_iologs_write(pfw_reporter *reporter, pfw_replay_calls *calls, const char *prefix,
                            pfw_replay_folder *folder, pfw_iologs *logs, pfw_error *error)
{
    const pfw_run_facts *facts = pfw_run_describe(reporter->run);
    pfw_error own_error;
    writer self = {
        reporter,
        calls,
        folder,
        logs,
        pfw_bytes_of(prefix),
        pfw_replay_folder_text(folder),
        .span = {.begin_ns = PFW_MAX(calls->first_ns, facts->origin_ns), .end_ns = facts->last_ns},
        .error = &own_error};

    reporter->spills_early = true;

    pfw_status status =
        pfw_reporter_stream(reporter, pfw_replay_plan_actions(reporter), take_batch, &self, error);

    if (self.status != PFW_OK)
        status = pfw_fail(error, self.status, "%s", own_error.message);
    if (status == PFW_OK)
        end_process(&self);
    pfw_dictionary_free(&self.traced_files);
    free(self.states.items);
    return status;
}

void pfw_iologs_free(pfw_iologs *logs)
{
    free(logs->files.items);
    free(logs->processes.items);
}
