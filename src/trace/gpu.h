/* GPU work and its launches, by their categories in PyTorch's profiles (CUDA, ROCm, XPU and MTIA)
 * and in DFTracer's own tracing of CUDA and HIP. */
#ifndef PFW_TRACE_GPU_H
#define PFW_TRACE_GPU_H

#include "base/buffer.h"
#include "pfw/table.h"

typedef enum {
    PFW_GPU_NONE,
    PFW_GPU_LAUNCH, /* any call of the runtime or the driver */
    PFW_GPU_WORK,
} pfw_gpu_part;

/* An event is GPU work only if it has a duration too: LTTng's instants have the category kernel. */
pfw_gpu_part pfw_gpu_part_of(pfw_bytes cat);

static inline pfw_gpu_part pfw_gpu_part_of_cell(const pfw_texts *texts, pfw_cell cat)
{
    return pfw_cell_is_text(cat) ? pfw_gpu_part_of(pfw_texts_get(texts, cat)) : PFW_GPU_NONE;
}

/* Whether jobs use this category for regions of their own too, as they do kernel and runtime. */
bool pfw_is_common_category(pfw_bytes cat);

/* Whether a call waits for a GPU's work to end. */
bool pfw_is_gpu_wait(pfw_bytes cat, pfw_bytes name);

/* The fields of GPU work. Its launch has the same correlation. */
typedef struct {
    const char *correlation;
    const char *device;
    const char *stream;
} pfw_gpu_fields;

/* As the tracer that writes this category of work names them. */
const pfw_gpu_fields *pfw_gpu_fields_of(pfw_bytes cat);

/* Whether a category's spans are no thread's calls and no work, but the profiler's own marks: an
 * annotation or a wait as the GPU saw it, the length of the recording, or its overhead. */
bool pfw_is_profiler_mark(pfw_bytes cat);

typedef enum {
    PFW_WORK_COMPUTE,
    PFW_WORK_COMMUNICATION,
    PFW_WORK_MEMORY,
    PFW_WORK_TYPES
} pfw_work_type;

/* Of GPU work. */
pfw_work_type pfw_work_type_of(pfw_bytes cat, pfw_bytes name);

/* Of memory work: "HtoD", "DtoH", "DtoD" and so on, "memset", or else "other". */
const char *pfw_copy_direction(pfw_bytes name);

/* Appends a kernel's name without its return type, templates and parameters. A name that is no
 * signature stays whole. */
void pfw_kernel_name_shorten(pfw_buffer *out, pfw_bytes name);

#endif
