/* Follows each open file's position through a process's calls, by the rules under OFFSETS in
 * pfw-query(1). */
#include "context/offsets.h"

#include "context/offsets_calls.h"
#include "context/open_files.h"
#include "model/run.h"

const char *const PFW_ACCESS_NAMES[] = {"sequential", "forward", "backward", NULL};

enum {
    SEQUENTIAL,
    FORWARD,
    BACKWARD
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
    ACCESS_MODE_BITS = 3,
    CREATE_FLAG = 0x40,
    APPEND_FLAG = 0x400,
    FROM_START = 0,
    FROM_POSITION = 1,
    DUPLICATE_COMMAND = 0,
    SET_FLAGS_COMMAND = 4,
    DUPLICATE_UNTIL_EXEC_COMMAND = 1030,
};

typedef struct {
    pfw_open_files files;
    uint64_t forks;
    uint64_t copies;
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

static inline void forget(pfw_open_file *file)
{
    file->position = file->last_end = PFW_MISSING;
}

static void share(pfw_open_file *file)
{
    file->is_shared = true;
    file->position = PFW_MISSING;
}

/* Forks and copies concern every file, and are applied to each when it is next used. */
static inline pfw_open_file *catch_up(const process *self, pfw_open_file *file)
{
    if (file->forks != self->forks)
        share(file);
    if (file->copies != self->copies && file->handle.fd != PFW_STREAM)
        forget(file);
    file->forks = self->forks;
    file->copies = self->copies;
    return file;
}

static void merge(process *self, pfw_open_file *into, pfw_open_file *other)
{
    catch_up(self, other);
    into->handle.fd = PFW_MISSING;
    into->opens += other->opens;
    into->appends |= other->appends;
    into->is_shared |= other->is_shared;
    into->is_lost |= other->is_lost;
    forget(into);
    pfw_open_files_remove(&self->files, other);
}

static pfw_open_file *find_exactly(process *self, pfw_file_handle handle)
{
    pfw_open_file *file = pfw_open_files_next(&self->files, handle, NULL);

    while (file && file->handle.fd != handle.fd)
        file = pfw_open_files_next(&self->files, handle, file);
    return file;
}

/* A call without a descriptor may be on any open of its path, so those become one. */
static pfw_open_file *search(process *self, pfw_file_handle handle)
{
    if (handle.fd != PFW_MISSING)
        return find_exactly(self, handle);

    pfw_open_file *file = pfw_open_files_next(&self->files, handle, NULL);

    for (pfw_open_file *other; file && (other = pfw_open_files_next(&self->files, handle, file));)
        merge(self, file, other);
    return file;
}

static inline pfw_open_file *find(process *self, pfw_file_handle handle)
{
    pfw_open_file *file = self->files.latest;

    if (!file || file->handle.file != handle.file || file->handle.fd != handle.fd)
        file = self->files.latest = search(self, handle);
    return file ? catch_up(self, file) : NULL;
}

/* A search meets every descriptor of its path. So past a limit one is no longer followed, and
 * counts as inherited if it is used again. */
static void make_room(process *self, pfw_file_handle handle)
{
    const size_t most_descriptors = 1024;
    pfw_open_file *last = NULL;
    size_t count = 0;

    for (pfw_open_file *file = NULL; (file = pfw_open_files_next(&self->files, handle, file));) {
        last = pfw_cell_is_integer(file->handle.fd) ? file : last;
        count++;
    }
    if (last && count >= most_descriptors)
        pfw_open_files_remove(&self->files, last);
}

/* NULL if memory is short, here and below. */
static pfw_open_file *add(process *self, pfw_file_handle handle)
{
    if (pfw_cell_is_integer(handle.fd))
        make_room(self, handle);

    pfw_open_file *file = pfw_open_files_add(&self->files, handle);

    if (file) {
        file->forks = self->forks;
        file->copies = self->copies;
    }
    return file;
}

/* It was inherited, or it is the descriptor of a stream. */
static pfw_open_file *add_unopened(process *self, pfw_file_handle handle)
{
    pfw_open_file *stream = find(self, (pfw_file_handle){handle.file, PFW_STREAM});

    if (stream)
        share(stream);

    pfw_open_file *file = add(self, handle);
    if (file)
        share(file);
    return file;
}

static void release(process *self, pfw_open_file *file)
{
    if (file && file->opens > 1)
        file->opens--;
    else if (file)
        pfw_open_files_remove(&self->files, file);
}

/* DFTracer 2 does not record whether an open failed, so each counts. But a program that finds no
 * file, and opens it again to create it, has it open once. */
static pfw_open_file *open_file(process *self, pfw_file_handle handle, pfw_cell flags)
{
    pfw_open_file *file = find(self, handle);
    uint8_t mode = flags == PFW_MISSING ? 0 : (flags & ACCESS_MODE_BITS) + 1;
    bool creates = mode && flags & CREATE_FLAG;

    if (file && (pfw_cell_is_integer(handle.fd) ||
                 (file->opens == 1 && creates && file->probed_mode == mode))) {
        pfw_open_files_remove(&self->files, file);
    } else if (file) {
        file->opens++;
        file->probed_mode = 0;
        forget(file);
        return file;
    }

    file = add(self, handle);
    if (file && !creates && handle.fd == PFW_MISSING)
        file->probed_mode = mode;
    return file;
}

static bool open_descriptor(process *self, const call *event)
{
    if (has_failed(event))
        return true;

    pfw_cell flags = number(event, FLAGS);
    pfw_open_file *file = open_file(self, handle_of(event, RET), flags);

    if (file)
        file->appends |= flags != PFW_MISSING && flags & APPEND_FLAG;
    return file;
}

static pfw_open_file *open_stream(process *self, const call *event, const pfw_texts *pool)
{
    pfw_cell mode = event->part->inputs[MODE][event->row];
    pfw_open_file *file = open_file(self, handle_of(event, FD), PFW_MISSING);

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
    pfw_open_file *descriptor = find(self, handle);
    pfw_open_file before = {.position = PFW_MISSING, .is_shared = true};

    handle.fd = PFW_MISSING;
    if (descriptor || (descriptor = find_exactly(self, handle)))
        before = *catch_up(self, descriptor);
    release(self, descriptor);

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
        forget(file);
    }
    return is_alone;
}

static inline pfw_cell *output(const call *event, unsigned which)
{
    return &event->part->outputs[which][event->row];
}

/* False if memory is short, here and below. */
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
    return PFW_PUSH(*recent,
                    (pfw_recent_transfer){output(event, PFW_OUTPUT_OFFSET),
                                          output(event, PFW_OUTPUT_ACCESS), end_of(event)});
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
    *output(event, PFW_OUTPUT_OFFSET) = offset;
    if (size == PFW_MISSING && !event->kind.is_stream && has_failed(event))
        return false;

    if (offset != PFW_MISSING && size != PFW_MISSING && file->last_end != PFW_MISSING)
        *output(event, PFW_OUTPUT_ACCESS) = access_of(offset, file->last_end);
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
    pfw_file_handle handle = handle_of(event, FD);
    pfw_open_file *file = find(self, handle);
    bool has_room = true;

    if (!file && !(file = add_unopened(self, handle)))
        return false;
    file->probed_mode = 0;

    if (event->kind.effect == PFW_EFFECT_TRANSFER)
        has_room = transfer_at_position(file, event);
    else if (event->kind.effect == PFW_EFFECT_TRANSFER_AT)
        transfer(file, event, number(event, OFFSET));
    else if (event->kind.effect == PFW_EFFECT_SHARE)
        share(file);
    else if (event->kind.effect == PFW_EFFECT_LOSE || event->kind.effect == PFW_EFFECT_CONTROL)
        file->is_lost = true;
    else if (has_file_to_itself(file, event))
        file->position = position_after_seek(file, event);

    if (file->opens > 1)
        forget(file);
    return has_room;
}

static void change_process(process *self, pfw_effect effect)
{
    self->forks += effect == PFW_EFFECT_FORK;
    self->copies += effect == PFW_EFFECT_COPY;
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
            *output(event, PFW_OUTPUT_OFFSET) = number(event, OFFSET);
        return true;
    }

    switch (effect) {
    case PFW_EFFECT_OPEN:
        return event->kind.is_stream ? open_stream(self, event, pool) != NULL
                                     : open_descriptor(self, event);
    case PFW_EFFECT_OPEN_STREAM_OF_DESCRIPTOR:
        return open_stream_of_descriptor(self, event, pool);
    case PFW_EFFECT_CLOSE:
        release(self, find(self, handle_of(event, FD)));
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
    uint32_t in_hand = PFW_NO_ID;

    for (const pfw_slice *slice = window->slices; slice < window->slices + window->count; slice++) {
        call event = {.part = slice->owner, slice->row, slice->start_ns};

        memcpy(&event.kind, &event.part->note, sizeof event.kind);
        if (event.part->process != in_hand)
            current = switch_process(state, current, event.part->process);
        in_hand = event.part->process;
        if (!current || !follow(current, &event, pool))
            return pfw_fail_memory(error);
    }
    if (window->end_ns == INT64_MAX)
        free_processes(state);
    return PFW_OK;
}

pfw_status pfw_offsets_sweep(pfw_sweep *sweep, pfw_error *error)
{
    pfw_field inputs[INPUT_COUNT];
    const pfw_sweep_rule rule = {.inputs = inputs,
                                 .input_count = INPUT_COUNT,
                                 .output_count = PFW_OFFSET_OUTPUTS,
                                 .is_in_recorded_order = true,
                                 .state_size = sizeof(processes),
                                 .context = sweep->run->texts,
                                 .takes = takes,
                                 .begin_part = begin_part,
                                 .visit = visit,
                                 .free_state = free_processes};

    for (size_t at = 0; at < INPUT_COUNT; at++)
        inputs[at] = pfw_field_named(INPUT_NAMES[at]);
    return pfw_sweep_run(sweep, &rule, error);
}
