#include "context/ancestry.h"

#include "base/hash.h"
#include "context/launches.h"
#include "model/run.h"

enum {
    TID,
    OPERAND, /* the field, or else dur */
    CORRELATION,
    RECENT_BITS = 10
};

#define NO_PARENT ((pfw_heritage){.value = PFW_MISSING})

typedef struct {
    const pfw_ancestry *ancestry;
    const pfw_texts *pool;
    bool has_launches;
} rule_context;

typedef struct {
    pfw_cell process;
    pfw_cell tid;
} thread_key;

typedef struct {
    thread_key key;
    pfw_frames frames;
} thread;

typedef struct {
    PFW_ARRAY(thread) threads;
    pfw_dictionary places; /* of those, by key */
    pfw_launches launches;
    pfw_buffer name;
    struct {
        pfw_stack stack;
        uint32_t number; /* 1 more; 0 for none */
    } recent[1 << RECENT_BITS];
} walker;

static bool keeps_own_value(pfw_ancestry_kind kind)
{
    return kind == PFW_ANCESTRY_INHERITED || kind == PFW_ANCESTRY_LAUNCHED;
}

static bool takes(void *context, const pfw_resolved_series *series)
{
    return !(series->flags & PFW_SERIES_AGGREGATED) ||
           keeps_own_value(((rule_context *)context)->ancestry->kind);
}

static pfw_gpu_part gpu_part_of(const rule_context *rule, const pfw_resolved_series *series)
{
    return rule->has_launches ? pfw_gpu_part_of_cell(rule->pool, series->cells[PFW_FIELD_CAT])
                              : PFW_GPU_NONE;
}

static bool is_gpu_work(void *context, const pfw_resolved_series *series)
{
    return gpu_part_of(context, series) == PFW_GPU_WORK;
}

/* Its note is the number of its name, and its kind a pfw_gpu_part. */
static pfw_status begin_part(void *context, void *state, pfw_sweep_part *part, pfw_error *error)
{
    const rule_context *rule = context;
    pfw_ancestry_kind kind = rule->ancestry->kind;
    pfw_bytes name = pfw_texts_get(rule->pool, part->series->cells[PFW_FIELD_NAME]);
    pfw_buffer *written = &((walker *)state)->name;

    part->kind = gpu_part_of(rule, part->series);
    if (kind == PFW_ANCESTRY_PLACE || keeps_own_value(kind))
        memcpy(part->outputs[0], part->inputs[OPERAND], part->count * sizeof(pfw_cell));
    if (kind == PFW_ANCESTRY_PLACE && part->series->flags & PFW_SERIES_HAS_DUR)
        part->equal_to_dur = 1U << PFW_OUTPUT_SELF;
    if (!rule->ancestry->stacks)
        return PFW_OK;

    if (kind == PFW_ANCESTRY_STACK && memchr(name.data, ';', name.length)) {
        written->length = 0;
        pfw_stack_name_write(written, name);
        name = pfw_buffer_bytes(written);
    }
    part->note = pfw_stacks_add_name(rule->ancestry->stacks, name);
    return part->note == PFW_NO_ID || written->failed ? pfw_fail_memory(error) : PFW_OK;
}

/* NULL if memory is short. */
static thread *thread_of(walker *self, thread_key key)
{
    uint32_t place = pfw_dictionary_add(&self->places, (pfw_bytes){(const char *)&key, sizeof key});

    if (place == PFW_NO_ID ||
        (place == self->threads.count && !PFW_PUSH(self->threads, (thread){.key = key})))
        return NULL;
    return &self->threads.items[place];
}

/* Forgets the threads on which nothing is running, so that memory follows those that are. */
static bool forget_idle_threads(walker *self, int64_t now_ns)
{
    size_t count = self->threads.count;
    bool has_room = true;

    self->threads.count = 0;
    pfw_dictionary_clear(&self->places);
    for (size_t at = 0; at < count; at++) {
        thread old = self->threads.items[at];
        bool is_running = old.frames.count && old.frames.items[0].end_ns > now_ns;
        thread *kept = is_running ? thread_of(self, old.key) : NULL;

        has_room &= kept || !is_running;
        if (kept)
            *kept = old;
        else
            free(old.frames.items);
    }
    return has_room;
}

/* PFW_MISSING if memory is short. */
static pfw_cell stack_cell(walker *self, pfw_stacks *stacks, pfw_cell outer, uint64_t name)
{
    pfw_stack stack = {outer == PFW_MISSING ? PFW_NO_ID : (uint32_t)pfw_text_number(outer),
                       (uint32_t)name};
    size_t slot = pfw_scatter((uint64_t)stack.parent << 32 | stack.name) >> (64 - RECENT_BITS);

    if (!self->recent[slot].number || self->recent[slot].stack.parent != stack.parent ||
        self->recent[slot].stack.name != stack.name) {
        self->recent[slot].stack = stack;
        self->recent[slot].number = pfw_stacks_add(stacks, stack) + 1;
    }
    return PFW_MISSING + self->recent[slot].number;
}

static inline pfw_heritage heritage_of(pfw_ancestry_kind kind, const pfw_slice *parent,
                                       size_t depth)
{
    const pfw_sweep_part *part = parent->owner;
    const pfw_cell *values =
        kind == PFW_ANCESTRY_OF_PARENT ? part->inputs[OPERAND] : part->outputs[0];

    return (pfw_heritage){depth, part->note, values[parent->row]};
}

/* The depth is 0 for an outermost event. False if memory is short. */
static inline bool inherit(walker *self, const pfw_ancestry *ancestry, const pfw_slice *slice,
                           pfw_heritage from)
{
    pfw_sweep_part *part = slice->owner;
    pfw_cell *first = &part->outputs[0][slice->row];

    switch (ancestry->kind) {
    case PFW_ANCESTRY_PLACE:
        part->outputs[PFW_OUTPUT_DEPTH][slice->row] = (pfw_cell)from.depth;
        if (from.depth)
            part->outputs[PFW_OUTPUT_PARENT][slice->row] = PFW_FIRST_TEXT + (pfw_cell)from.name;
        return true;
    case PFW_ANCESTRY_STACK:
        *first = stack_cell(self, ancestry->stacks, from.value, part->note);
        return *first != PFW_MISSING;
    case PFW_ANCESTRY_LAUNCHED:
        *first = from.depth && part->kind == PFW_GPU_WORK ? from.value : *first;
        return true;
    default:
        *first = *first == PFW_MISSING ? from.value : *first;
        return true;
    }
}

static inline void lessen_self(const pfw_slice *parent, int64_t covered_ns)
{
    pfw_sweep_part *part = parent->owner;

    part->outputs[PFW_OUTPUT_SELF][parent->row] -= covered_ns;
    part->equal_to_dur &= !covered_ns;
}

static bool add_launch(walker *self, pfw_ancestry_kind kind, const pfw_slice *slice, size_t depth)
{
    const pfw_sweep_part *part = slice->owner;
    pfw_cell correlation = part->inputs[CORRELATION][slice->row];

    return correlation == PFW_MISSING ||
           pfw_launches_add(&self->launches, part->series->cells[PFW_FIELD_PID], correlation,
                            heritage_of(kind, slice, depth + 1));
}

static bool place_work(walker *self, const pfw_ancestry *ancestry, const pfw_slice *slice)
{
    const pfw_sweep_part *part = slice->owner;
    const pfw_heritage *launch = pfw_launches_find(
        &self->launches, part->series->cells[PFW_FIELD_PID], part->inputs[CORRELATION][slice->row]);

    return inherit(self, ancestry, slice, launch ? *launch : NO_PARENT);
}

/* Most events are over before the next starts, and need no frame. */
static inline bool place(walker *self, const pfw_ancestry *ancestry, pfw_frames *frames,
                         const pfw_slice *slice, bool needs_frame)
{
    pfw_nesting nesting = pfw_frames_locate(frames, slice);
    pfw_heritage from = NO_PARENT;

    if (nesting.depth) {
        const pfw_slice *parent = &frames->items[nesting.depth - 1].slice;

        from = heritage_of(ancestry->kind, parent, nesting.depth);
        if (ancestry->kind == PFW_ANCESTRY_PLACE)
            lessen_self(parent, nesting.covers_ns);
    }
    return inherit(self, ancestry, slice, from) &&
           (((pfw_sweep_part *)slice->owner)->kind != PFW_GPU_LAUNCH ||
            add_launch(self, ancestry->kind, slice, nesting.depth)) &&
           (!needs_frame || pfw_frames_enter(frames, slice, nesting));
}

static bool walk(walker *self, const pfw_ancestry *ancestry, const pfw_sweep_window *window)
{
    const pfw_slice *end = window->slices + window->count;
    thread *current = NULL;
    bool has_room = true;

    for (const pfw_slice *slice = window->slices; has_room && slice < end; slice++) {
        const pfw_sweep_part *part = slice->owner;
        thread_key key = {part->process, part->inputs[TID][slice->row]};

        if (slice->is_leaf && part->series->flags & PFW_SERIES_AGGREGATED)
            continue;
        if (part->kind == PFW_GPU_WORK) {
            has_room = place_work(self, ancestry, slice);
            continue;
        }
        if (!current || current->key.tid != key.tid || current->key.process != key.process)
            current = thread_of(self, key);
        has_room = current && place(self, ancestry, &current->frames, slice,
                                    slice + 1 == end || slice[1].start_ns < slice->end_ns);
    }
    if (window->ends_rank)
        pfw_launches_free(&self->launches);
    return has_room && forget_idle_threads(self, window->end_ns);
}

static pfw_status visit(void *context, void *state, const pfw_sweep_window *window,
                        pfw_error *error)
{
    return walk(state, ((rule_context *)context)->ancestry, window) ? PFW_OK
                                                                    : pfw_fail_memory(error);
}

static void free_walker(void *state)
{
    walker *self = state;

    for (size_t at = 0; at < self->threads.count; at++)
        free(self->threads.items[at].frames.items);
    free(self->threads.items);
    pfw_dictionary_free(&self->places);
    pfw_launches_free(&self->launches);
    pfw_buffer_free(&self->name);
}

pfw_status pfw_ancestry_sweep(pfw_sweep *sweep, const pfw_ancestry *ancestry, pfw_error *error)
{
    bool is_place = ancestry->kind == PFW_ANCESTRY_PLACE;
    rule_context context = {ancestry, .pool = sweep->run->texts};

    PFW_TRY(pfw_run_has_launches(sweep->run, &context.has_launches, error));

    const pfw_field inputs[] = {pfw_field_of(PFW_FIELD_TID),
                                ancestry->stacks ? pfw_field_of(PFW_FIELD_DUR) : ancestry->field,
                                pfw_field_named("args.correlation")};
    const pfw_sweep_rule rule = {.inputs = inputs,
                                 .input_count = CORRELATION + context.has_launches,
                                 .output_count = is_place ? PFW_PLACE_OUTPUTS : 1,
                                 .state_size = sizeof(walker),
                                 .context = &context,
                                 .takes = takes,
                                 .follows_rank = context.has_launches ? is_gpu_work : NULL,
                                 .begin_part = begin_part,
                                 .visit = visit,
                                 .free_state = free_walker};

    return pfw_sweep_run(sweep, &rule, error);
}
