/* Follows each open file's position through a process's calls, by the rules under OFFSETS in
 * pfw-query(1). */
#include "context/offsets.h"

#include "context/offsets_calls.h"
#include "context/open_files.h"
#include "model/run.h"

enum {
    SEQUENTIAL,
    FORWARD,
    BACKWARD
};

static const char *const ACCESS_NAMES[] = {"sequential", "forward", "backward"};

enum {
    OUTPUT_OFFSET,
    OUTPUT_ACCESS,
    OUTPUT_COUNT
};

enum {
    TID,
    DUR,
    SIZE,
    PATH,
    FD,
    RET,
    OFFSET,
    WHENCE,
    FLAGS,
    MODE,
    COMMAND,
    ITEM_BYTES,
    ITEMS,
    INPUT_COUNT
};

static const char *const INPUT_NAMES[INPUT_COUNT] = {
    "tid",         "dur",        "size",      "file",     "args.fd",   "args.ret",  "args.offset",
    "args.whence", "args.flags", "args.mode", "args.cmd", "args.size", "args.count"};

/* As recorded on Linux, whatever this system's are. */
enum {
    APPEND_FLAG = 0x400,
    FROM_START = 0,
    FROM_POSITION = 1,
    DUPLICATE_COMMAND = 0,
    SET_FLAGS_COMMAND = 4,
    DUPLICATE_UNTIL_EXEC_COMMAND = 1030,
};

typedef struct {
    pfw_open_files files;
    bool has_hidden_calls;
} process;

typedef struct {
    PFW_ARRAY(process) all;
    pfw_dictionary places; /* in that, by the process's number */
} processes;

typedef struct {
    pfw_file_call kind;
    const pfw_sweep_part *part;
    uint32_t row;
    int64_t start_ns;
} call;

/* Missing unless it is a whole number. */
static inline pfw_cell number(const call *event, unsigned input)
{
    pfw_cell cell = event->part->inputs[input][event->row];

    return pfw_cell_is_integer(cell) ? cell : PFW_MISSING;
}

static inline bool has_failed(const call *event)
{
    return number(event, RET) != PFW_MISSING && number(event, RET) < 0;
}

static inline pfw_cell moved_by(pfw_cell place, pfw_cell bytes)
{
    pfw_cell sum;

    return place < 0 || bytes == PFW_MISSING || __builtin_add_overflow(place, bytes, &sum) ||
                   sum < 0
               ? PFW_MISSING
               : sum;
}

static inline pfw_file_handle handle_of(const call *event, unsigned fd_input)
{
    return (pfw_file_handle){event->part->inputs[PATH][event->row],
                             event->kind.is_stream ? PFW_STREAM : number(event, fd_input)};
}

/* False or NULL if memory is short, as for the next two. */
static bool open_descriptor(process *self, const call *event)
{
    if (has_failed(event))
        return true;

    pfw_cell flags = number(event, FLAGS);
    pfw_open_file *file = pfw_open_files_open(&self->files, handle_of(event, RET), flags);

    if (file)
        file->appends |= flags != PFW_MISSING && flags & APPEND_FLAG;
    return file;
}

static pfw_open_file *open_stream(process *self, const call *event, const pfw_texts *pool)
{
    pfw_cell mode = event->part->inputs[MODE][event->row];
    pfw_open_file *file = pfw_open_files_open(&self->files, handle_of(event, FD), PFW_MISSING);

    if (file && pfw_cell_is_text(mode) && pfw_bytes_starts_with(pfw_texts_get(pool, mode), "a")) {
        file->appends = true;
        file->position = PFW_MISSING;
    }
    return file;
}

/* fclose closes the descriptor too, with no record. So it is the stream's from here on. */
static bool open_stream_of_descriptor(process *self, const call *event, const pfw_texts *pool)
{
    pfw_file_handle handle = {event->part->inputs[PATH][event->row], number(event, FD)};
    pfw_open_file before = pfw_open_files_close_descriptor(&self->files, handle);

    pfw_open_file *file = open_stream(self, event, pool);
    if (!file)
        return false;
    if (file->position != PFW_MISSING)
        file->position = before.position;
    file->appends |= before.appends;
    file->is_shared |= before.is_shared;
    file->is_lost |= before.is_lost;
    return true;
}

static inline int64_t end_of(const call *event)
{
    return event->start_ns + PFW_MAX(number(event, DUR), 0);
}

/* Takes back the cells of the transfers that have not ended. Their parts still last. */
static void withdraw_recent(pfw_open_file *file, int64_t now_ns)
{
    for (size_t at = 0; at < file->recent.count; at++) {
        const pfw_recent_transfer *transfer = &file->recent.items[at];

        if (transfer->end_ns >= now_ns)
            *transfer->offset = *transfer->access = PFW_MISSING;
    }
    file->recent.count = 0;
}

/* Notes a call that uses the position, and says whether no other thread's came at the same time. A
 * call that starts in the tick in which another ends may have come first. */
static inline bool has_file_to_itself(pfw_open_file *file, const call *event)
{
    pfw_cell tid = event->part->inputs[TID][event->row];
    int64_t end_ns = end_of(event);
    bool is_alone =
        event->start_ns > (tid == file->busy_tid ? file->others_until_ns : file->busy_until_ns);

    if (tid != file->busy_tid)
        file->others_until_ns =
            PFW_MAX(file->others_until_ns, PFW_MIN(file->busy_until_ns, end_ns));
    if (end_ns >= file->busy_until_ns) {
        file->busy_tid = tid;
        file->busy_until_ns = end_ns;
    }
    if (!is_alone) {
        withdraw_recent(file, event->start_ns);
        pfw_open_file_forget_position(file);
    }
    return is_alone;
}

static inline pfw_cell *output(const call *event, unsigned which)
{
    return &event->part->outputs[which][event->row];
}

/* False if memory is short, as for transfer_at_position, use_file and follow. */
static inline bool note_recent(pfw_recent_transfers *recent, const call *event)
{
    if (recent->count && recent->items[0].end_ns < event->start_ns) {
        size_t kept = 0;

        for (size_t at = 1; at < recent->count; at++) {
            if (recent->items[at].end_ns >= event->start_ns)
                recent->items[kept++] = recent->items[at];
        }
        recent->count = kept;
    }
    return PFW_PUSH(*recent, (pfw_recent_transfer){output(event, OUTPUT_OFFSET),
                                                   output(event, OUTPUT_ACCESS), end_of(event)});
}

static inline pfw_cell access_of(pfw_cell offset, pfw_cell last_end)
{
    if (offset == last_end)
        return PFW_FIRST_TEXT + SEQUENTIAL;
    return PFW_FIRST_TEXT + (offset > last_end ? FORWARD : BACKWARD);
}

static bool may_have_split_an_item(const call *event)
{
    return number(event, ITEM_BYTES) > 1 && number(event, RET) < number(event, ITEMS);
}

/* Sets the cells, and says whether the call did anything. */
static inline bool transfer(pfw_open_file *file, const call *event, pfw_cell offset)
{
    pfw_cell size = number(event, SIZE);

    /* Linux appends even where pwrite is given an offset. */
    if (offset < 0 || (event->kind.is_write && file->appends))
        offset = PFW_MISSING;
    *output(event, OUTPUT_OFFSET) = offset;
    if (size == PFW_MISSING && !event->kind.is_stream && has_failed(event))
        return false;

    if (offset != PFW_MISSING && size != PFW_MISSING && file->last_end != PFW_MISSING)
        *output(event, OUTPUT_ACCESS) = access_of(offset, file->last_end);
    file->last_end = event->kind.counts_items && may_have_split_an_item(event)
                         ? PFW_MISSING
                         : moved_by(offset, size);
    return true;
}

static inline bool transfer_at_position(pfw_open_file *file, const call *event)
{
    if (!has_file_to_itself(file, event))
        return true;
    if (transfer(file, event, file->is_lost ? PFW_MISSING : file->position))
        file->position = file->is_shared ? PFW_MISSING : file->last_end;
    return note_recent(&file->recent, event);
}

static pfw_cell position_after_seek(const pfw_open_file *file, const call *event)
{
    pfw_cell result = number(event, RET);
    pfw_cell whence = number(event, WHENCE);

    if (event->kind.effect == PFW_EFFECT_REWIND)
        return 0;
    if (event->kind.effect == PFW_EFFECT_MOVE || result == PFW_MISSING)
        return PFW_MISSING;
    if (event->kind.effect == PFW_EFFECT_TELL)
        return result < 0 ? file->position : result;
    if (result != 0)
        return file->position;
    if (whence != FROM_START && whence != FROM_POSITION)
        return PFW_MISSING;
    return moved_by(whence == FROM_START ? 0 : file->position, number(event, OFFSET));
}

/* The flags that a command sets are not recorded, and may hold O_APPEND. */
static bool loses_track(pfw_cell command)
{
    return command == DUPLICATE_COMMAND || command == DUPLICATE_UNTIL_EXEC_COMMAND ||
           command == SET_FLAGS_COMMAND;
}

static inline bool use_file(process *self, const call *event)
{
    pfw_open_file *file = pfw_open_files_use(&self->files, handle_of(event, FD));
    bool has_room = true;

    if (!file)
        return false;

    if (event->kind.effect == PFW_EFFECT_TRANSFER)
        has_room = transfer_at_position(file, event);
    else if (event->kind.effect == PFW_EFFECT_TRANSFER_AT)
        transfer(file, event, number(event, OFFSET));
    else if (event->kind.effect == PFW_EFFECT_SHARE)
        pfw_open_file_share(file);
    else if (event->kind.effect == PFW_EFFECT_LOSE || event->kind.effect == PFW_EFFECT_CONTROL)
        file->is_lost = true;
    else if (has_file_to_itself(file, event))
        file->position = position_after_seek(file, event);

    if (file->opens > 1)
        pfw_open_file_forget_position(file);
    return has_room;
}

static void change_process(process *self, pfw_effect effect)
{
    self->files.forks += effect == PFW_EFFECT_FORK;
    self->files.copies += effect == PFW_EFFECT_COPY;
    self->has_hidden_calls |= effect == PFW_EFFECT_HIDE;
    if (effect == PFW_EFFECT_START)
        pfw_open_files_free(&self->files);
}

static inline bool follow(process *self, const call *event, const pfw_texts *pool)
{
    pfw_effect effect = event->kind.effect;

    if (effect >= PFW_EFFECT_FORK) {
        change_process(self, effect);
        return true;
    }
    if (self->has_hidden_calls || event->part->inputs[PATH][event->row] == PFW_MISSING) {
        if (effect == PFW_EFFECT_TRANSFER_AT && number(event, OFFSET) >= 0)
            *output(event, OUTPUT_OFFSET) = number(event, OFFSET);
        return true;
    }

    switch (effect) {
    case PFW_EFFECT_OPEN:
        return event->kind.is_stream ? open_stream(self, event, pool) != NULL
                                     : open_descriptor(self, event);
    case PFW_EFFECT_OPEN_STREAM_OF_DESCRIPTOR:
        return open_stream_of_descriptor(self, event, pool);
    case PFW_EFFECT_CLOSE:
        pfw_open_files_close(&self->files, handle_of(event, FD));
        return true;
    default:
        return (effect == PFW_EFFECT_CONTROL && !loses_track(number(event, COMMAND))) ||
               use_file(self, event);
    }
}

static pfw_file_call call_of(const pfw_texts *pool, const pfw_resolved_series *series)
{
    if (series->cells[PFW_FIELD_CAT] == PFW_MISSING)
        return (pfw_file_call){.effect = PFW_EFFECT_NONE};
    return pfw_file_call_of(pfw_texts_get(pool, series->cells[PFW_FIELD_CAT]),
                            pfw_texts_get(pool, series->cells[PFW_FIELD_NAME]),
                            series->flags & PFW_SERIES_AGGREGATED);
}

static bool takes(void *pool, const pfw_resolved_series *series)
{
    return call_of(pool, series).effect != PFW_EFFECT_NONE;
}

/* Its note is its kind of call. */
static pfw_status begin_part(void *pool, void *state, pfw_sweep_part *part, pfw_error *error)
{
    pfw_file_call kind = call_of(pool, part->series);

    (void)state, (void)error;
    memcpy(&part->note, &kind, sizeof kind);
    return PFW_OK;
}

static void free_processes(void *state)
{
    processes *self = state;

    for (size_t at = 0; at < self->all.count; at++)
        pfw_open_files_free(&self->all.items[at].files);
    free(self->all.items);
    pfw_dictionary_free(&self->places);
    *self = (processes){0};
}

/* The last one, which may be NULL, keeps no table if it has no open file, as it may have ended. */
static process *switch_process(processes *self, process *last, uint32_t number)
{
    pfw_bytes key = {(const char *)&number, sizeof number};
    uint32_t place = pfw_dictionary_add(&self->places, key);

    if (last && !last->files.count)
        pfw_open_files_free(&last->files);
    if (place == PFW_NO_ID || (place == self->all.count && !PFW_PUSH(self->all, (process){0})))
        return NULL;
    return &self->all.items[place];
}

static pfw_status visit(void *pool, void *state, const pfw_sweep_window *window, pfw_error *error)
{
    process *current = NULL;
    uint32_t current_number = PFW_NO_ID;

    for (const pfw_slice *slice = window->slices; slice < window->slices + window->count; slice++) {
        call event = {.part = slice->owner, slice->row, slice->start_ns};

        memcpy(&event.kind, &event.part->note, sizeof event.kind);
        if (event.part->process != current_number)
            current = switch_process(state, current, event.part->process);
        current_number = event.part->process;
        if (!current || !follow(current, &event, pool))
            return pfw_fail_memory(error);
    }
    if (window->end_ns == INT64_MAX)
        free_processes(state);
    return PFW_OK;
}

static pfw_status sweep_offsets(pfw_sweep *sweep, pfw_stacks *texts, pfw_error *error)
{
    pfw_field inputs[INPUT_COUNT];
    const pfw_sweep_rule rule = {.inputs = inputs,
                                 .input_count = INPUT_COUNT,
                                 .output_count = OUTPUT_COUNT,
                                 .is_in_recorded_order = true,
                                 .state_size = sizeof(processes),
                                 .context = sweep->run->texts,
                                 .takes = takes,
                                 .begin_part = begin_part,
                                 .visit = visit,
                                 .free_state = free_processes};

    for (size_t at = 0; at < INPUT_COUNT; at++)
        inputs[at] = pfw_field_named(INPUT_NAMES[at]);
    for (size_t at = 0; at < PFW_COUNT_OF(ACCESS_NAMES); at++) {
        if (pfw_stacks_add_name(texts, pfw_bytes_of(ACCESS_NAMES[at])) == PFW_NO_ID)
            return pfw_fail_memory(error);
    }
    return pfw_sweep_run(sweep, &rule, error);
}

const pfw_kept_sweep PFW_OFFSETS_SWEEP = {
    "offsets",
    {[OUTPUT_OFFSET] = PFW_FIELD_OFFSET, [OUTPUT_ACCESS] = PFW_FIELD_ACCESS},
    sweep_offsets};
