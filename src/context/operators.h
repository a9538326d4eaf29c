/* PyTorch's operators and annotations, by their categories and names. */
#ifndef PFW_CONTEXT_OPERATORS_H
#define PFW_CONTEXT_OPERATORS_H

#include "pfw/common.h"

typedef enum {
    PFW_TORCH_NONE,
    PFW_TORCH_OPERATOR,
    PFW_TORCH_BACKWARD, /* an operator that the autograd engine runs */
    PFW_TORCH_STEP,     /* an annotation too */
    PFW_TORCH_ANNOTATION,
    PFW_TORCH_GPU_ANNOTATION /* an annotation again, around the GPU work that it launched */
} pfw_torch_part;

pfw_torch_part pfw_torch_part_of(pfw_bytes cat, pfw_bytes name);

#endif
