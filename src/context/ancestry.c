#include "context/ancestry.h"

#include "base/hash.h"
#include "context/launches.h"
#include "context/running_threads.h"
#include "model/run.h"
#include "trace/torch.h"

/* The inputs. */
enum {
    TID,
    OPERAND, /* the field, or else dur */
    CORRELATION,
    DFTRACER_CORRELATION,
    EXTERNAL_ID, /* which an annotation shares with its copy on the GPU */
};

/* The outputs of PFW_ANCESTRY_NESTING. A text is the number of a name in the stacks. */
enum {
    OUTPUT_SELF,
    OUTPUT_DEPTH,
    OUTPUT_PARENT,
    OUTPUT_OPERATOR /* the last, since only a run that has operators gets it */
};

enum {
    RECENT_BITS = 10 /* of each thread's cache of stacks, which spares it their lock */
};

#define NO_PARENT ((pfw_inheritance){.value = PFW_MISSING})

typedef struct {
    const pfw_ancestry *ancestry;
    const pfw_texts *pool;
    pfw_gpu_content content;
} rule_context;

typedef struct {
    pfw_running_threads running;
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

static pfw_torch_part torch_part_of(const rule_context *rule, const pfw_resolved_series *series)
{
    pfw_cell cat = series->cells[PFW_FIELD_CAT];

    return pfw_cell_is_text(cat)
               ? pfw_torch_part_of(pfw_texts_get(rule->pool, cat),
                                   pfw_texts_get(rule->pool, series->cells[PFW_FIELD_NAME]))
               : PFW_TORCH_NONE;
}

/* An annotation hands its step to its copy on the GPU, as a launch does to its work. */
static pfw_gpu_part gpu_part_of(const rule_context *rule, const pfw_resolved_series *series)
{
    if (!rule->content.has_launches)
        return PFW_GPU_NONE;

    pfw_torch_part part = torch_part_of(rule, series);

    if (rule->ancestry->kind == PFW_ANCESTRY_LAUNCHED && part >= PFW_TORCH_STEP)
        return part == PFW_TORCH_GPU_ANNOTATION ? PFW_GPU_WORK : PFW_GPU_LAUNCH;
    return pfw_gpu_part_of_cell(rule->pool, series->cells[PFW_FIELD_CAT]);
}

static bool is_gpu_work(void *context, const pfw_resolved_series *series)
{
    return gpu_part_of(context, series) == PFW_GPU_WORK;
}

/* A semicolon would end the name. An annotation on the GPU is not the CPU's of that name. */
static pfw_bytes name_in_stack(pfw_buffer *written, const pfw_sweep_part *part, pfw_bytes name)
{
    written->length = 0;
    pfw_stack_name_write(written, name);
    if (part->subkind == PFW_TORCH_GPU_ANNOTATION)
        pfw_buffer_add_text(written, " [GPU]");
    return pfw_buffer_bytes(written);
}

/* Its note is the number of its name, its kind a pfw_gpu_part and its subkind a pfw_torch_part. */
static pfw_status begin_part(void *context, void *state, pfw_sweep_part *part, pfw_error *error)
{
    const rule_context *rule = context;
    pfw_ancestry_kind kind = rule->ancestry->kind;
    pfw_bytes name = pfw_texts_get(rule->pool, part->series->cells[PFW_FIELD_NAME]);
    pfw_buffer *written = &((walker *)state)->name;

    part->kind = gpu_part_of(rule, part->series);
    part->subkind = torch_part_of(rule, part->series);
    if (kind == PFW_ANCESTRY_NESTING || keeps_own_value(kind))
        memcpy(part->outputs[0], part->inputs[OPERAND], part->count * sizeof(pfw_cell));
    if (kind == PFW_ANCESTRY_NESTING && part->series->flags & PFW_SERIES_HAS_DUR)
        part->equal_to_dur = 1U << OUTPUT_SELF;
    if (!rule->ancestry->stacks)
        return PFW_OK;

    if (kind == PFW_ANCESTRY_STACK)
        name = name_in_stack(written, part, name);
    part->note = pfw_stacks_add_name(rule->ancestry->stacks, name);
    return part->note == PFW_NO_ID || written->failed ? pfw_fail_memory(error) : PFW_OK;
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

static inline pfw_inheritance inheritance_of(pfw_ancestry_kind kind, const pfw_slice *parent,
                                             size_t depth)
{
    const pfw_sweep_part *part = parent->owner;
    const pfw_cell *values =
        kind == PFW_ANCESTRY_OF_PARENT
            ? part->inputs[OPERAND]
            : part->outputs[kind == PFW_ANCESTRY_NESTING ? OUTPUT_OPERATOR : 0];

    return (pfw_inheritance){depth, part->note, values ? values[parent->row] : PFW_MISSING};
}

static inline pfw_cell operator_of(const pfw_sweep_part *part, pfw_cell inherited)
{
    return part->subkind == PFW_TORCH_OPERATOR || part->subkind == PFW_TORCH_BACKWARD
               ? PFW_FIRST_TEXT + (pfw_cell)part->note
               : inherited;
}

/* The depth is 0 for an outermost event. False if memory is short. */
static inline bool inherit(walker *self, const pfw_ancestry *ancestry, const pfw_slice *slice,
                           pfw_inheritance from)
{
    pfw_sweep_part *part = slice->owner;
    pfw_cell *first = &part->outputs[0][slice->row];

    switch (ancestry->kind) {
    case PFW_ANCESTRY_NESTING:
        part->outputs[OUTPUT_DEPTH][slice->row] = (pfw_cell)from.depth;
        if (from.depth)
            part->outputs[OUTPUT_PARENT][slice->row] = PFW_FIRST_TEXT + (pfw_cell)from.name;
        if (part->outputs[OUTPUT_OPERATOR])
            part->outputs[OUTPUT_OPERATOR][slice->row] = operator_of(part, from.value);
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

static inline void reduce_self(const pfw_slice *parent, int64_t covered_ns)
{
    pfw_sweep_part *part = parent->owner;

    part->outputs[OUTPUT_SELF][parent->row] -= covered_ns;
    part->equal_to_dur &= !covered_ns;
}

/* Missing is the least cell. An external id is turned negative, to keep it apart from correlations.
 */
static pfw_cell correlation_of(const pfw_slice *slice)
{
    const pfw_sweep_part *part = slice->owner;

    if (part->subkind < PFW_TORCH_STEP)
        return PFW_MAX(part->inputs[CORRELATION][slice->row],
                       part->inputs[DFTRACER_CORRELATION][slice->row]);

    pfw_cell id = part->inputs[EXTERNAL_ID][slice->row];
    return id >= 0 && id <= UINT32_MAX ? -1 - id : PFW_MISSING;
}

static pfw_launch_key launch_key_of(const pfw_slice *slice)
{
    const pfw_cell *series = ((const pfw_sweep_part *)slice->owner)->series->cells;

    return (pfw_launch_key){series[PFW_FIELD_PID], correlation_of(slice), series[PFW_FIELD_TRACE]};
}

static bool add_launch(walker *self, pfw_ancestry_kind kind, const pfw_slice *slice, size_t depth)
{
    pfw_launch_key key = launch_key_of(slice);

    return key.correlation == PFW_MISSING ||
           pfw_launches_add(&self->launches, key, inheritance_of(kind, slice, depth + 1));
}

static bool place_work(walker *self, const pfw_ancestry *ancestry, const pfw_slice *slice)
{
    const pfw_inheritance *launch = pfw_launches_find(&self->launches, launch_key_of(slice));

    return inherit(self, ancestry, slice, launch ? *launch : NO_PARENT);
}

/* Of the slice's parent, given its place on this thread. */
static inline pfw_inheritance take_parent(pfw_ancestry_kind kind, const pfw_running_thread *owner,
                                          pfw_nesting nesting)
{
    if (!nesting.depth)
        return NO_PARENT;

    const pfw_slice *parent = &owner->frames.items[nesting.depth - 1].slice;

    if (kind == PFW_ANCESTRY_NESTING)
        reduce_self(parent, nesting.covers_ns);
    return inheritance_of(kind, parent, owner->outer_depth + nesting.depth);
}

/* For an outermost event of an autograd thread. As a leaf it closes no frame of the other thread.
 */
static pfw_inheritance join_waiting(walker *self, pfw_ancestry_kind kind, pfw_running_thread *own,
                                    pfw_slice slice)
{
    const pfw_sweep_part *part = slice.owner;
    pfw_running_thread *waiting =
        pfw_running_threads_main(&self->running, part->process, part->series->cells[PFW_FIELD_PID]);
    bool is_frame = pfw_slice_can_have_children(&slice);
    pfw_inheritance from = NO_PARENT;

    slice.is_leaf = true;
    if (waiting && waiting != own)
        from = take_parent(kind, waiting, pfw_frames_locate(&waiting->frames, &slice));
    own->is_autograd = true;
    own->outer_depth = is_frame ? from.depth : own->outer_depth;
    return from;
}

/* Most events are over before the next starts, and need no frame. */
static inline bool place(walker *self, const pfw_ancestry *ancestry, pfw_running_thread *own,
                         const pfw_slice *slice, bool needs_frame)
{
    const pfw_sweep_part *part = slice->owner;
    pfw_nesting nesting = pfw_frames_locate(&own->frames, slice);
    pfw_inheritance from =
        !nesting.depth && (own->is_autograd || part->subkind == PFW_TORCH_BACKWARD)
            ? join_waiting(self, ancestry->kind, own, *slice)
            : take_parent(ancestry->kind, own, nesting);

    return inherit(self, ancestry, slice, from) &&
           (part->kind != PFW_GPU_LAUNCH || add_launch(self, ancestry->kind, slice, from.depth)) &&
           (part->subkind != PFW_TORCH_STEP ||
            pfw_running_threads_note_step(&self->running, own->key)) &&
           (!needs_frame || pfw_frames_enter(&own->frames, slice, nesting));
}

static bool walk(walker *self, const pfw_ancestry *ancestry, const pfw_sweep_window *window)
{
    const pfw_slice *end = window->slices + window->count;
    pfw_running_thread *current = NULL;
    bool has_room = true;

    for (const pfw_slice *slice = window->slices; has_room && slice < end; slice++) {
        const pfw_sweep_part *part = slice->owner;
        pfw_running_key key = {part->process, part->inputs[TID][slice->row]};

        if (slice->is_leaf && part->series->flags & PFW_SERIES_AGGREGATED)
            continue;
        if (part->kind == PFW_GPU_WORK) {
            has_room = place_work(self, ancestry, slice);
            continue;
        }
        if (!current || current->key.tid != key.tid || current->key.process != key.process)
            current = pfw_running_threads_get(&self->running, key);
        has_room = current && place(self, ancestry, current, slice,
                                    slice + 1 == end || slice[1].start_ns < slice->end_ns);
    }
    if (window->ends_rank)
        pfw_launches_free(&self->launches);
    return has_room && pfw_running_threads_drop_idle(&self->running, window->end_ns);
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

    pfw_running_threads_free(&self->running);
    pfw_launches_free(&self->launches);
    pfw_buffer_free(&self->name);
}

pfw_status pfw_ancestry_sweep(pfw_sweep *sweep, const pfw_ancestry *ancestry, pfw_error *error)
{
    bool is_nesting = ancestry->kind == PFW_ANCESTRY_NESTING;
    rule_context context = {ancestry, sweep->run->texts, pfw_run_gpu_content(sweep->run)};

    /* Any earlier event may have shown a thread to be autograd's. */
    if (context.content.has_operators)
        sweep->time_ns = NULL;

    const pfw_field inputs[] = {pfw_field_of(PFW_FIELD_TID),
                                ancestry->stacks ? pfw_field_of(PFW_FIELD_DUR) : ancestry->field,
                                pfw_field_named("args.correlation"),
                                pfw_field_named("args.correlation_id"),
                                pfw_field_named("args.External id")};
    const pfw_sweep_rule rule = {
        .inputs = inputs,
        .input_count = ancestry->kind == PFW_ANCESTRY_LAUNCHED ? PFW_COUNT_OF(inputs)
                       : context.content.has_launches          ? EXTERNAL_ID
                                                               : CORRELATION,
        .output_count = is_nesting ? OUTPUT_OPERATOR + context.content.has_operators : 1,
        .state_size = sizeof(walker),
        .context = &context,
        .takes = takes,
        .follows_rank = context.content.has_launches ? is_gpu_work : NULL,
        .begin_part = begin_part,
        .visit = visit,
        .free_state = free_walker};

    return pfw_sweep_run(sweep, &rule, error);
}

static pfw_status sweep_nesting(pfw_sweep *sweep, pfw_stacks *texts, pfw_error *error)
{
    return pfw_ancestry_sweep(sweep, &(pfw_ancestry){PFW_ANCESTRY_NESTING, .stacks = texts}, error);
}

static pfw_status sweep_stacks(pfw_sweep *sweep, pfw_stacks *texts, pfw_error *error)
{
    return pfw_ancestry_sweep(sweep, &(pfw_ancestry){PFW_ANCESTRY_STACK, .stacks = texts}, error);
}

const pfw_kept_sweep PFW_NESTING_SWEEP = {"nesting",
                                          {[OUTPUT_SELF] = PFW_FIELD_SELF,
                                           [OUTPUT_DEPTH] = PFW_FIELD_DEPTH,
                                           [OUTPUT_PARENT] = PFW_FIELD_PARENT,
                                           [OUTPUT_OPERATOR] = PFW_FIELD_OPERATOR},
                                          sweep_nesting};

const pfw_kept_sweep PFW_STACKS_SWEEP = {"stacks", {PFW_FIELD_STACK}, sweep_stacks};
