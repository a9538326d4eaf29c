/* Where each derived field's column comes from. */
#include "context/scan.h"

#include "context/ancestry.h"
#include "context/innermost.h"
#include "context/inside.h"
#include "context/launches.h"
#include "context/moments.h"
#include "context/period_column.h"
#include "context/programs.h"
#include "context/results.h"
#include "context/stored_column.h"
#include "scan/run_paths.h"

/* What one scan's columns need. */
typedef struct {
    pfw_deriver nested; /* for the inputs of a sweep, with the lock already held */
    pfw_run *run;
    bool has_launched_steps; /* the step of GPU work is that of its launch, which a sweep finds */
    pfw_results *results;
    const pfw_result *found[PFW_RESULT_COUNT];
    pfw_result *temporary;
    PFW_ARRAY(pfw_innermost *) moments;
    pfw_arena storage;
} derivation;

#define ALLOCATE(self, pointer, count)                                                             \
    ((pointer) = pfw_arena_array(&(self)->storage, (count), sizeof *(pointer)))

static pfw_status translate_names(derivation *self, const pfw_dictionary *names,
                                  pfw_stored_column *column, pfw_error *error)
{
    pfw_cell *table;

    if (!ALLOCATE(self, table, names->keys.count) ||
        !pfw_texts_add_many(self->run->texts, names->keys.items, names->keys.count, table))
        return pfw_fail_memory(error);
    column->base.texts = &self->results->pool;
    column->text_count = names->keys.count;
    column->table = table;
    return PFW_OK;
}

/* An output of a sweep that the index keeps. */
static pfw_status get_kept(derivation *self, const pfw_derived_demand *demand, pfw_field_id field,
                           pfw_stored_column *column, pfw_error *error)
{
    pfw_result_place place = pfw_result_place_of(field);
    pfw_sweep sweep = {self->run, &self->nested, .demand = demand};

    if (place.id == PFW_RESULT_COUNT)
        return pfw_fail(error, PFW_USAGE, "no sweep computes the field %s", PFW_FIELD_NAMES[field]);
    if (!self->found[place.id])
        PFW_TRY(pfw_results_get(self->results, place.id, sweep, &self->temporary,
                                &self->found[place.id], error));

    const pfw_result *result = self->found[place.id];

    column->set = result->set;
    column->output = place.output;
    if (field == PFW_FIELD_STACK) {
        column->base.texts = &result->stacks.list;
        column->text_count = result->stacks.list.count;
    } else if (pfw_field_of(field).type == PFW_TYPE_TEXT) {
        return translate_names(self, &result->stacks.names, column, error);
    }
    return PFW_OK;
}

static pfw_status get_inside(derivation *self, const pfw_derived_demand *demand, const char *names,
                             pfw_stored_column *column, pfw_error *error)
{
    pfw_cell *marks;

    PFW_TRY(get_kept(self, demand, PFW_FIELD_STACK, column, error));
    if (!ALLOCATE(self, marks, column->text_count))
        return pfw_fail_memory(error);
    column->table = marks;
    return pfw_inside_mark(pfw_stacks_of(column->base.texts), self->run, names, marks, error);
}

static pfw_field without_parents(pfw_field field)
{
    while (field.id == PFW_FIELD_OF_PARENT)
        field = pfw_field_named(pfw_field_operand(field));
    return field;
}

/* The list of the texts that a sweep's input of this field has: see pfw_sweep_part. */
static pfw_status find_texts(derivation *self, pfw_field field, const pfw_text_list **texts,
                             pfw_error *error)
{
    const pfw_run_paths *paths;
    pfw_text_list *pool;

    field = without_parents(field);
    if (field.id == PFW_FIELD_STACK) {
        *texts = &self->found[PFW_RESULT_STACKS]->stacks.list;
    } else if (field.id == PFW_FIELD_FILE) {
        PFW_TRY(pfw_run_paths_get(self->run, &paths, error));
        *texts = &paths->list;
    } else if (field.type == PFW_TYPE_TEXT) {
        *texts = &self->results->pool;
    } else {
        if (!ALLOCATE(self, pool, 1))
            return pfw_fail_memory(error);
        *pool = pfw_text_list_of_pool(self->run->texts, false);
        *texts = pool;
    }
    return PFW_OK;
}

/* There is no end to such fields, so the index keeps none. */
static pfw_status pass_down(derivation *self, const pfw_derived_demand *demand,
                            pfw_ancestry ancestry, pfw_stored_column *column, pfw_error *error)
{
    pfw_result *result = pfw_result_open();

    if (!result)
        return pfw_fail_memory(error);
    result->next = self->temporary;
    self->temporary = result;
    PFW_TRY(pfw_derived_begin(&self->run->index, NULL, &result->set, error));

    pfw_bounds time_ns =
        demand ? pfw_moments_of_test(&demand->filter->root, self->run) : PFW_ALL_TIME;
    pfw_sweep sweep = {self->run, &self->nested, demand, &time_ns, .set = result->set};

    PFW_TRY(pfw_ancestry_sweep(&sweep, &ancestry, error));
    PFW_TRY(pfw_derived_finish(result->set, error));

    column->set = result->set;
    column->text_count = SIZE_MAX;
    column->may_spell_numbers = ancestry.field.type == PFW_TYPE_ANY;
    return find_texts(self, ancestry.field, &column->base.texts, error);
}

static pfw_status get_inherited(derivation *self, const pfw_derived_demand *demand, const char *key,
                                pfw_stored_column *column, pfw_error *error)
{
    pfw_ancestry ancestry = {.kind = PFW_ANCESTRY_INHERITED};

    PFW_TRY(pfw_field_argument(pfw_bytes_of(key), &self->storage, &ancestry.field, error));
    return pass_down(self, demand, ancestry, column, error);
}

static pfw_status get_of_parent(derivation *self, const pfw_derived_demand *demand, pfw_field field,
                                pfw_stored_column *column, pfw_error *error)
{
    if (field.id == PFW_FIELD_NAME)
        return get_kept(self, demand, PFW_FIELD_PARENT, column, error);
    return pass_down(self, demand, (pfw_ancestry){PFW_ANCESTRY_OF_PARENT, .field = field}, column,
                     error);
}

static pfw_status get_stored(derivation *self, const pfw_derived_demand *demand, pfw_field field,
                             pfw_stored_column *column, pfw_error *error)
{
    switch (field.id) {
    case PFW_FIELD_INSIDE:
        return get_inside(self, demand, pfw_field_operand(field), column, error);
    case PFW_FIELD_INHERITED:
        return get_inherited(self, demand, pfw_field_operand(field), column, error);
    case PFW_FIELD_STEP:
        self->has_launched_steps = false; /* for the sweep's own input */
        PFW_TRY(pass_down(self, demand, (pfw_ancestry){PFW_ANCESTRY_LAUNCHED, .field = field},
                          column, error));
        self->has_launched_steps = true;
        return PFW_OK;
    case PFW_FIELD_OF_PARENT:
        return get_of_parent(self, demand, pfw_field_named(pfw_field_operand(field)), column,
                             error);
    default:
        return get_kept(self, demand, field.id, column, error);
    }
}

static pfw_status get_innermost(derivation *self, pfw_field field,
                                const pfw_derived_column **column, pfw_error *error)
{
    pfw_innermost *innermost;

    if (!ALLOCATE(self, innermost, 1) || !PFW_PUSH(self->moments, innermost))
        return pfw_fail_memory(error);
    *column = &innermost->base;
    return pfw_innermost_find(innermost, self->run, field, error);
}

static pfw_status get_periods(derivation *self, pfw_field_id field,
                              const pfw_derived_column **column, pfw_error *error)
{
    pfw_period_column *periods;

    if (!ALLOCATE(self, periods, 1))
        return pfw_fail_memory(error);
    *column = &periods->base;
    return pfw_period_column_find(periods, self->run, field, error);
}

static pfw_status get_programs(derivation *self, pfw_field_id field,
                               const pfw_derived_column **column, pfw_error *error)
{
    pfw_program_column *programs;

    if (!ALLOCATE(self, programs, 1))
        return pfw_fail_memory(error);
    *column = &programs->base;
    return pfw_program_column_find(programs, self->run, field, &self->results->pool, error);
}

static pfw_status get_column(derivation *self, const pfw_derived_demand *demand, pfw_field field,
                             const pfw_derived_column **column, pfw_error *error)
{
    pfw_stored_column *stored;

    if (field.id == PFW_FIELD_INNERMOST)
        return get_innermost(self, field, column, error);
    if (field.id == PFW_FIELD_PROGRAM || field.id == PFW_FIELD_COMMAND)
        return get_programs(self, field.id, column, error);
    if (field.id == PFW_FIELD_EPOCH || (field.id == PFW_FIELD_STEP && !self->has_launched_steps))
        return get_periods(self, field.id, column, error);

    if (!ALLOCATE(self, stored, 1))
        return pfw_fail_memory(error);
    *stored = (pfw_stored_column){{.methods = &PFW_STORED_COLUMN_METHODS}, .run = self->run};
    *column = &stored->base;
    return get_stored(self, demand, field, stored, error);
}

static pfw_status get_columns(void *context, const pfw_derived_demand *demand,
                              const pfw_field *fields, size_t count,
                              const pfw_derived_column **columns, pfw_error *error)
{
    for (size_t at = 0; at < count; at++) {
        if (pfw_field_is_derived(fields[at].id))
            PFW_TRY(get_column(context, demand, fields[at], &columns[at], error));
    }
    return PFW_OK;
}

static pfw_status derive(void *context, const pfw_derived_demand *demand, const pfw_field *fields,
                         size_t count, const pfw_derived_column **columns, pfw_error *error)
{
    derivation *self = context;

    self->results = pfw_results_of(self->run);
    if (!self->results)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++) {
        if (without_parents(fields[at]).id == PFW_FIELD_STEP)
            self->has_launched_steps = pfw_run_gpu_content(self->run).has_launches;
    }

    pthread_mutex_lock(&self->results->lock);
    pfw_status status = get_columns(self, demand, fields, count, columns, error);
    pthread_mutex_unlock(&self->results->lock);
    return status;
}

pfw_status pfw_context_scan(pfw_run *run, const pfw_selection *selection,
                            const pfw_consumer *consumer, pfw_query_stats *stats, pfw_error *error)
{
    derivation self = {{get_columns, &self}, .run = run};
    pfw_deriver deriver = {derive, &self};
    pfw_consumer deriving = *consumer;

    deriving.deriver = &deriver;

    pfw_status status = pfw_scan(run, selection, &deriving, stats, error);

    pfw_result_close(self.temporary);
    for (size_t at = 0; at < self.moments.count; at++)
        pfw_innermost_free(self.moments.items[at]);
    free((void *)self.moments.items);
    pfw_arena_free(&self.storage);
    return status;
}
