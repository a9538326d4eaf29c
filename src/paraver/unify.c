#include "paraver/unify.h"

#include <inttypes.h>

#include "paraver/pass.h"
#include "paraver/relabel.h"

enum {
    /* Unlabelled values may be addresses, by the million. Only small ones can be in the way. */
    MOST_RESERVED_VALUE = 1 << 20
};

/* Files are numbered with the base first. It is empty if none was named. */
typedef struct {
    const pfw_prv_job *job;
    const char *const *paths;
    PFW_ARRAY(pfw_prv_labels) labels;
    PFW_ARRAY(pfw_prv_relabeling) relabelings;
    pfw_prv_groups groups;
    pfw_prv_numbering numbering;
    const pfw_prv_relabeling *present;
    pfw_prv_outputs outputs;
    _Atomic bool has_collided;
} unifying;

static pfw_status read_labels(pfw_bytes stem, const char *ending, pfw_prv_labels *labels,
                              pfw_error *error)
{
    PFW_TRY(pfw_prv_labels_read(stem, ending, labels, error));
    if (!labels->file.exists)
        return pfw_fail(error, PFW_BAD_INPUT, "%s: does not exist, and unify needs its labels",
                        labels->file.path.data);
    if (labels->faults.count)
        return pfw_fail(error, PFW_BAD_INPUT, "%s:%" PRIu64 ": %s", labels->file.path.data,
                        labels->faults.items[0].line, labels->faults.items[0].cause);
    return PFW_OK;
}

static pfw_status number_labels(unifying *unify, const pfw_prv_unification *wanted,
                                pfw_error *error)
{
    pfw_prv_labels *labels = unify->labels.items;
    size_t count = unify->labels.count;

    if (wanted->base_path)
        PFW_TRY(read_labels(pfw_bytes_of(wanted->base_path), "", &labels[0], error));
    for (size_t i = 1; i < count; i++)
        PFW_TRY(read_labels(pfw_prv_stem(unify->paths[i - 1]), ".pcf", &labels[i], error));

    if (!pfw_prv_groups_form(&unify->groups, &wanted->ranges, labels, count))
        return pfw_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (!pfw_prv_relabeling_open(&unify->relabelings.items[i], &labels[i], &unify->groups,
                                     &unify->numbering, i == 0))
            return pfw_fail_memory(error);

    if (unify->numbering.meanings.count == 0)
        pfw_notice(unify->job->options, "warning: none of these event types has labelled values");
    return pfw_prv_numbering_assign(&unify->numbering) ? PFW_OK : pfw_fail_memory(error);
}

/* Takes pairs up to the next that is in a group. */
static bool take_grouped(const pfw_prv_relabeling *relabeling, pfw_prv_record *record,
                         pfw_prv_pair *pair, pfw_prv_new_value *result)
{
    while (pfw_prv_pair_take(record, pair)) {
        if (pair->type < relabeling->first_type || pair->type > relabeling->last_type)
            continue;
        *result = pfw_prv_relabel(relabeling, pair);
        if (result->group != PFW_PRV_NO_GROUP)
            return true;
    }
    return false;
}

static pfw_status rewrite_batch(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    unifying *unify = context;
    pfw_prv_record record;
    pfw_prv_pair pair;
    pfw_prv_new_value result;

    while (pfw_prv_batch_take(&worker->batch, &record)) {
        pfw_bytes rest = record.line;

        while (take_grouped(unify->present, &record, &pair, &result)) {
            size_t before = (size_t)(pair.text.data - rest.data);

            if (!result.has_label &&
                pfw_prv_numbering_uses(&unify->numbering, result.group, pair.value)) {
                unify->has_collided = true;
                return pfw_prv_refuse(worker,
                                      "a value has no label here, but must have one in the result; "
                                      "label it in the .pcf",
                                      error);
            }
            pfw_buffer_add(worker->texts, (pfw_bytes){rest.data, before});
            pfw_prv_add_field(worker->texts, pair.type);
            pfw_prv_add_field(worker->texts, result.value);
            rest = pfw_bytes_after(rest, before + pair.text.length);
        }
        if (record.kind == PFW_PRV_BROKEN)
            return pfw_prv_refuse(worker, record.fault, error);
        pfw_prv_add_line(worker->texts, rest);
    }
    return PFW_OK;
}

static pfw_status rewrite_trace(unifying *unify, pfw_prv_reader *reader, pfw_error *error)
{
    pfw_prv_writer writer = {0};
    pfw_buffer labels = {0};
    pfw_prv_pass pass = {unify->job, reader, &writer, 1, .context = unify, .work = rewrite_batch};
    pfw_status status = pfw_prv_relabeling_write(unify->present, &labels, error);

    if (status == PFW_OK)
        status = pfw_prv_writer_open(&writer, unify->job, &unify->outputs, reader, NULL, error);
    if (status == PFW_OK)
        status = pfw_prv_pass_run(&pass, error);
    if (status == PFW_OK)
        status = pfw_prv_writer_finish(&writer, &labels, error);
    pfw_prv_writer_close(&writer);
    pfw_buffer_free(&labels);
    return status;
}

static pfw_status find_unlabelled(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    const unifying *unify = context;
    pfw_prv_record record;
    pfw_prv_pair pair;
    pfw_prv_new_value result;

    (void)error;
    while (pfw_prv_batch_take(&worker->batch, &record))
        while (take_grouped(unify->present, &record, &pair, &result))
            if (!result.has_label &&
                ((pair.value > 0 && pair.value <= MOST_RESERVED_VALUE) ||
                 pfw_prv_numbering_uses(&unify->numbering, result.group, pair.value)))
                pfw_buffer_add(&worker->found, (pfw_bytes){(char *)&result, sizeof result});
    return PFW_OK;
}

static pfw_status reserve_unlabelled(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    unifying *unify = context;
    const pfw_prv_new_value *found = (const pfw_prv_new_value *)worker->found.data;

    for (size_t i = 0; i < worker->found.length / sizeof *found; i++)
        if (!pfw_prv_numbering_reserve(&unify->numbering, found[i].group, found[i].value))
            return pfw_fail_memory(error);
    return PFW_OK;
}

static pfw_status survey_trace(unifying *unify, pfw_prv_reader *reader, pfw_error *error)
{
    pfw_prv_pass pass = {unify->job,
                         reader,
                         .context = unify,
                         .work = find_unlabelled,
                         .merge = reserve_unlabelled,
                         .is_quiet = true};

    return pfw_prv_pass_run(&pass, error);
}

typedef pfw_status trace_step(unifying *unify, pfw_prv_reader *reader, pfw_error *error);

static pfw_status for_each_trace(unifying *unify, trace_step *step, pfw_error *error)
{
    pfw_status status = PFW_OK;

    for (size_t i = 1; i < unify->labels.count && status == PFW_OK; i++) {
        pfw_prv_reader *reader;

        PFW_TRY(pfw_prv_job_read(unify->job, unify->paths[i - 1], &reader, error));
        unify->present = &unify->relabelings.items[i];
        status = step ? step(unify, reader, error) : PFW_OK;
        pfw_prv_reader_close(reader);
    }
    return status;
}

/* The outputs share one numbering, so they appear together, and each may hold any input's labels.
 */
static pfw_status rewrite_all(unifying *unify, const pfw_prv_unification *wanted, pfw_error *error)
{
    PFW_TRY(pfw_prv_outputs_open(&unify->outputs, unify->paths, unify->labels.count - 1, error));
    if (wanted->base_path)
        pfw_privacy_inherit(&unify->outputs.readers, wanted->base_path);

    pfw_status status = for_each_trace(unify, rewrite_trace, error);

    if (status == PFW_OK)
        status = pfw_file_set_commit(unify->outputs.files, error);
    pfw_file_set_close(unify->outputs.files);
    return status;
}

/* Nearly always the first numbering will do. If a label lands on a value that a trace uses without
 * one, all such values are found and kept free, and the work is done again. */
static pfw_status run(unifying *unify, const pfw_prv_unification *wanted, pfw_error *error)
{
    PFW_TRY(for_each_trace(unify, NULL, error));
    PFW_TRY(number_labels(unify, wanted, error));

    pfw_status status = rewrite_all(unify, wanted, error);
    if (!unify->has_collided)
        return status;

    PFW_TRY(for_each_trace(unify, survey_trace, error));
    if (!pfw_prv_numbering_assign(&unify->numbering))
        return pfw_fail_memory(error);
    return rewrite_all(unify, wanted, error);
}

pfw_status pfw_prv_unify(const pfw_prv_job *job, const char *const *paths, size_t count,
                         const pfw_prv_unification *wanted, pfw_error *error)
{
    unifying unify = {job, paths, .numbering = {.rules = wanted->rules}};
    pfw_status status =
        PFW_EXTEND(unify.labels, count + 1) && PFW_EXTEND(unify.relabelings, count + 1)
            ? run(&unify, wanted, error)
            : pfw_fail_memory(error);

    for (size_t i = 0; i < unify.labels.count; i++)
        pfw_prv_labels_free(&unify.labels.items[i]);
    for (size_t i = 0; i < unify.relabelings.count; i++)
        pfw_prv_relabeling_close(&unify.relabelings.items[i]);
    free(unify.labels.items);
    free(unify.relabelings.items);
    pfw_prv_groups_free(&unify.groups);
    pfw_prv_numbering_free(&unify.numbering);
    return status;
}
