#include "context/ancestry.h"

#include "base/hash.h"
#include "model/run.h"

enum {
    TID,
    OPERAND, /* the field, or for PFW_ANCESTRY_PLACE dur */
    RECENT_BITS = 10
};

typedef struct {
    const pfw_ancestry *ancestry;
    const pfw_texts *pool;
} rule_context;

typedef struct {
    pfw_cell tid;
    pfw_frames frames;
} thread;

typedef struct {
    PFW_ARRAY(thread) threads;
    pfw_dictionary places; /* of those, by tid */
    pfw_buffer name;
    struct {
        pfw_stack stack;
        uint32_t number; /* 1 more; 0 for none */
    } recent[1 << RECENT_BITS];
} walker;

static bool takes(void *context, const pfw_resolved_series *series)
{
    return !(series->flags & PFW_SERIES_AGGREGATED) ||
           ((rule_context *)context)->ancestry->kind == PFW_ANCESTRY_INHERITED;
}

/* Its note is the number of its name. */
static pfw_status begin_part(void *context, void *state, pfw_sweep_part *part, pfw_error *error)
{
    const rule_context *rule = context;
    pfw_ancestry_kind kind = rule->ancestry->kind;
    pfw_bytes name = pfw_texts_get(rule->pool, part->series->cells[PFW_FIELD_NAME]);
    pfw_buffer *written = &((walker *)state)->name;

    if (kind == PFW_ANCESTRY_PLACE || kind == PFW_ANCESTRY_INHERITED)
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
static thread *thread_of(walker *self, pfw_cell tid)
{
    uint32_t place = pfw_dictionary_add(&self->places, (pfw_bytes){(const char *)&tid, sizeof tid});

    if (place == PFW_NO_ID ||
        (place == self->threads.count && !PFW_PUSH(self->threads, (thread){.tid = tid})))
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
        thread *kept = is_running ? thread_of(self, old.tid) : NULL;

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

/* parent is NULL for an outermost event. False if memory is short. */
static inline bool set_outputs(walker *self, const pfw_ancestry *ancestry, const pfw_slice *slice,
                               const pfw_slice *parent, pfw_nesting nesting)
{
    pfw_sweep_part *part = slice->owner;
    pfw_sweep_part *outer = parent ? parent->owner : NULL;
    pfw_cell *first = &part->outputs[0][slice->row];

    switch (ancestry->kind) {
    case PFW_ANCESTRY_PLACE:
        part->outputs[PFW_OUTPUT_DEPTH][slice->row] = (pfw_cell)nesting.depth;
        if (outer) {
            part->outputs[PFW_OUTPUT_PARENT][slice->row] = PFW_FIRST_TEXT + (pfw_cell)outer->note;
            outer->outputs[PFW_OUTPUT_SELF][parent->row] -= nesting.covers_ns;
            outer->equal_to_dur &= !nesting.covers_ns;
        }
        return true;
    case PFW_ANCESTRY_STACK:
        *first = stack_cell(self, ancestry->stacks,
                            outer ? outer->outputs[0][parent->row] : PFW_MISSING, part->note);
        return *first != PFW_MISSING;
    case PFW_ANCESTRY_OF_PARENT:
        *first = outer ? outer->inputs[OPERAND][parent->row] : PFW_MISSING;
        return true;
    default:
        *first = outer && *first == PFW_MISSING ? outer->outputs[0][parent->row] : *first;
        return true;
    }
}

static bool walk(walker *self, const pfw_ancestry *ancestry, const pfw_sweep_window *window)
{
    const pfw_slice *end = window->slices + window->count;
    thread *current = NULL;

    for (const pfw_slice *slice = window->slices; slice < end; slice++) {
        const pfw_sweep_part *part = slice->owner;
        pfw_cell tid = part->inputs[TID][slice->row];

        if (slice->is_leaf && part->series->flags & PFW_SERIES_AGGREGATED)
            continue;
        if ((!current || current->tid != tid) && !(current = thread_of(self, tid)))
            return false;

        pfw_frames *frames = &current->frames;
        pfw_nesting nesting = pfw_frames_locate(frames, slice);

        if (!set_outputs(self, ancestry, slice,
                         nesting.depth ? &frames->items[nesting.depth - 1].slice : NULL, nesting))
            return false;
        /* Most events are over before the next starts, and need no frame. */
        if ((slice + 1 == end || slice[1].start_ns < slice->end_ns) &&
            !pfw_frames_enter(frames, slice, nesting, 0))
            return false;
    }
    return forget_idle_threads(self, window->end_ns);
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
    pfw_buffer_free(&self->name);
}

pfw_status pfw_ancestry_sweep(pfw_sweep *sweep, const pfw_ancestry *ancestry, pfw_error *error)
{
    bool is_place = ancestry->kind == PFW_ANCESTRY_PLACE;
    const pfw_field inputs[] = {pfw_field_of(PFW_FIELD_TID),
                                is_place ? pfw_field_of(PFW_FIELD_DUR) : ancestry->field};
    const pfw_sweep_rule rule = {.inputs = inputs,
                                 .input_count = ancestry->kind == PFW_ANCESTRY_STACK ? 1 : 2,
                                 .output_count = is_place ? PFW_PLACE_OUTPUTS : 1,
                                 .state_size = sizeof(walker),
                                 .context = &(rule_context){ancestry, sweep->run->texts},
                                 .takes = takes,
                                 .begin_part = begin_part,
                                 .visit = visit,
                                 .free_state = free_walker};

    return pfw_sweep_run(sweep, &rule, error);
}
