/* Whether a run's category kernel is a GPU's, or the job's own name for regions on the CPU. */
#include "report/reporter.h"

#include "model/run.h"
#include "trace/gpu.h"

/* Of a table that starts with cat: whether a category is one that only GPUs have. */
static bool has_gpu_category(const pfw_table *table, bool *has_work)
{
    for (size_t row = 0; row < table->row_count; row++) {
        pfw_cell cat = pfw_cell_at(table, 0, row);
        pfw_gpu_part part = pfw_gpu_part_of_cell(table->texts, cat);

        if (part != PFW_GPU_NONE && !pfw_is_common_category(pfw_texts_get(table->texts, cat)))
            return true;
        *has_work |= part == PFW_GPU_WORK;
    }
    return false;
}

pfw_status pfw_reporter_find_own_kernels(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_stage by_cat = {.group_by = "cat"};
    const pfw_stage with_ids = {.where =
                                    "has(args.correlation) or has(args.stream) or has(args.device)",
                                .group_by = "cat"};
    bool has_work = false;
    bool has_ids = false;
    pfw_table *cats;

    reporter->run->has_own_kernels = false;
    if (has_gpu_category(reporter->totals, &has_work) || !has_work)
        return PFW_OK;
    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open(NULL), by_cat), &cats, error));

    bool has_gpus = has_gpu_category(cats, &has_work);

    if (!has_gpus) {
        PFW_TRY(
            pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open(NULL), with_ids), &cats, error));
        has_gpus = has_gpu_category(cats, &has_ids) || has_ids;
    }
    reporter->run->has_own_kernels = reporter->result->has_own_kernels = !has_gpus;
    return PFW_OK;
}
