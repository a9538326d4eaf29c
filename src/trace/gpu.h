/* GPU work and its launches, by their categories in PyTorch's profiles. A piece of work and its
 * launch have the same args.correlation. */
#ifndef PFW_TRACE_GPU_H
#define PFW_TRACE_GPU_H

#include "pfw/table.h"

typedef enum {
    PFW_GPU_NONE,
    PFW_GPU_LAUNCH, /* any call of the runtime or the driver */
    PFW_GPU_WORK,
} pfw_gpu_part;

pfw_gpu_part pfw_gpu_part_of(pfw_bytes cat);

static inline pfw_gpu_part pfw_gpu_part_of_cell(const pfw_texts *texts, pfw_cell cat)
{
    return pfw_cell_is_text(cat) ? pfw_gpu_part_of(pfw_texts_get(texts, cat)) : PFW_GPU_NONE;
}

#endif
