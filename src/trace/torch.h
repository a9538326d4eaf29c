/* PyTorch's operators and annotations, by their categories and names. */
#ifndef PFW_TRACE_TORCH_H
#define PFW_TRACE_TORCH_H

#include "pfw/common.h"

/* The profiler names a step so, and then its number. */
#define PFW_PROFILER_STEP "ProfilerStep#"

/* The category of an annotation again, around the GPU work that it launched. */
#define PFW_GPU_ANNOTATION "gpu_user_annotation"

typedef enum {
    PFW_TORCH_NONE,
    PFW_TORCH_OPERATOR,
    PFW_TORCH_BACKWARD, /* an operator that the autograd engine runs */
    PFW_TORCH_STEP,     /* from here on, annotations */
    PFW_TORCH_ANNOTATION,
    PFW_TORCH_GPU_ANNOTATION
} pfw_torch_part;

pfw_torch_part pfw_torch_part_of(pfw_bytes cat, pfw_bytes name);

/* In whatever category. */
bool pfw_names_profiler_step(pfw_bytes name);

#endif
