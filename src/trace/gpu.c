#include "trace/gpu.h"

#include "base/bytes.h"
#include "base/c_locale.h"
#include "base/error.h"
#include "trace/torch.h"

typedef enum {
    UNKNOWN,
    LAUNCH,
    MARK,
    KERNEL,
    MEMORY
} category;

#define CATEGORY(name, kind)                                                                       \
    {                                                                                              \
        {name, sizeof(name) - 1}, kind                                                             \
    }

static const struct {
    pfw_bytes name;
    category kind;
} CATEGORIES[] = {
    CATEGORY("kernel", KERNEL),
    CATEGORY("gpu_memcpy", MEMORY),
    CATEGORY("gpu_memset", MEMORY),
    CATEGORY("mtia_ccp_events", KERNEL),
    CATEGORY("cuda_runtime", LAUNCH), /* of ROCm too */
    CATEGORY("cuda_driver", LAUNCH),
    CATEGORY("mtia_runtime", LAUNCH),
    CATEGORY("xpu_runtime", LAUNCH),
    CATEGORY("xpu_driver", LAUNCH),
    CATEGORY("privateuse1_runtime", LAUNCH),
    CATEGORY("privateuse1_driver", LAUNCH),
    CATEGORY(PFW_GPU_ANNOTATION, MARK),
    CATEGORY("cuda_sync", MARK),
    CATEGORY("cuda_event", MARK),
    CATEGORY("xpu_sync", MARK),
    CATEGORY("mtia_insight", MARK),
    /* Profiles of 2021 start these with a capital. */
    CATEGORY("memcpy", MEMORY),
    CATEGORY("memset", MEMORY),
    CATEGORY("runtime", LAUNCH),
    /* DFTracer. It records a CUDA graph as one piece of work. */
    CATEGORY("CUDA_KERNEL", KERNEL),
    CATEGORY("CUDA_GRAPH", KERNEL),
    CATEGORY("CUDA_MEMCPY", MEMORY),
    CATEGORY("CUDA_MEMCPY_P2P", MEMORY),
    CATEGORY("CUDA_MEMSET", MEMORY),
    CATEGORY("CUDA_RUNTIME_API", LAUNCH),
    CATEGORY("CUDA_DRIVER_API", LAUNCH),
    CATEGORY("KERNEL_DISPATCH", KERNEL),
    CATEGORY("MEMORY_COPY", MEMORY),
    CATEGORY("HIP_RUNTIME_API", LAUNCH),
};

static category category_of(pfw_bytes cat)
{
    for (size_t at = 0; at < PFW_COUNT_OF(CATEGORIES); at++)
        if (cat.length == CATEGORIES[at].name.length &&
            pfw_bytes_is_any_case(cat, CATEGORIES[at].name.data))
            return CATEGORIES[at].kind;
    return UNKNOWN;
}

pfw_gpu_part pfw_gpu_part_of(pfw_bytes cat)
{
    category kind = category_of(cat);

    return kind >= KERNEL ? PFW_GPU_WORK : kind == LAUNCH ? PFW_GPU_LAUNCH : PFW_GPU_NONE;
}

const pfw_gpu_fields *pfw_gpu_fields_of(pfw_bytes cat)
{
    static const pfw_gpu_fields pytorch = {"args.correlation", "args.device", "args.stream"};
    static const pfw_gpu_fields dftracer = {"args.correlation_id", "args.device_id",
                                            "args.stream_id"};

    return pfw_bytes_starts_with(cat, "CUDA_") || pfw_bytes_is(cat, "KERNEL_DISPATCH") ||
                   pfw_bytes_is(cat, "MEMORY_COPY")
               ? &dftracer
               : &pytorch;
}

bool pfw_is_profiler_mark(pfw_bytes cat)
{
    return category_of(cat) == MARK || pfw_bytes_is(cat, "Trace") || pfw_bytes_is(cat, "overhead");
}

static bool holds(pfw_bytes text, const char *part)
{
    return memmem(text.data, text.length, part, strlen(part)) != NULL;
}

/* Each of the others has a prefix. */
bool pfw_is_common_category(pfw_bytes cat)
{
    return category_of(cat) != UNKNOWN && !holds(cat, "_");
}

bool pfw_is_gpu_wait(pfw_bytes cat, pfw_bytes name)
{
    return category_of(cat) == LAUNCH && holds(name, "Synchronize");
}

static pfw_bytes after_digits(pfw_bytes text)
{
    while (text.length && *text.data >= '0' && *text.data <= '9')
        text = pfw_bytes_after(text, 1);
    return text;
}

/* DFTracer leaves a name mangled, and for HIP puts a number before it: 7_Z23ncclDevKern. */
static pfw_bytes function_of(pfw_bytes name)
{
    name = after_digits(name);
    if (pfw_bytes_starts_with(name, "_Z"))
        return after_digits(pfw_bytes_after(name, strlen("_Z")));
    return pfw_bytes_starts_with(name, "void ") ? pfw_bytes_after(name, strlen("void ")) : name;
}

pfw_work_type pfw_work_type_of(pfw_bytes cat, pfw_bytes name)
{
    pfw_bytes function = function_of(name);

    if (pfw_bytes_starts_with(function, "nccl") || pfw_bytes_starts_with(function, "rccl") ||
        pfw_bytes_starts_with(function, "hccl") || holds(name, "ncclKernel"))
        return PFW_WORK_COMMUNICATION;

    /* MTIA has one category for all, and ROCm does some copies with kernels of its own. */
    return category_of(cat) == MEMORY || pfw_bytes_starts_with(name, "dma") ||
                   pfw_bytes_starts_with(name, "Memcpy") || pfw_bytes_starts_with(name, "Memset") ||
                   pfw_bytes_starts_with(name, "__amd_rocclr_copy") ||
                   pfw_bytes_starts_with(name, "__amd_rocclr_fill")
               ? PFW_WORK_MEMORY
               : PFW_WORK_COMPUTE;
}

const char *pfw_copy_direction(pfw_bytes name)
{
    /* As CUDA spells each, then older profiles of ROCm, DFTracer for HIP, and XPU, whose M is the
     * host's pageable memory. */
    static const char *const spellings[][5] = {
        {"HtoD", "HostToDevice", "HOST_TO_DEVICE", "H2D", "M2D"},
        {"DtoH", "DeviceToHost", "DEVICE_TO_HOST", "D2H", "D2M"},
        {"DtoD", "DeviceToDevice", "DEVICE_TO_DEVICE", "D2D"},
        {"HtoH", "HostToHost", "HOST_TO_HOST", "H2H", "M2M"},
        {"PtoP"},
        {"HtoA"},
        {"AtoH"},
        {"DtoA"},
        {"AtoD"},
        {"AtoA"},
        {"memset", "Memset", "illBuffer"}};

    for (size_t at = 0; at < PFW_COUNT_OF(spellings); at++)
        for (size_t way = 0; way < PFW_COUNT_OF(*spellings) && spellings[at][way]; way++)
            if (holds(name, spellings[at][way]))
                return spellings[at][0];
    return "other";
}

static bool is_signature(pfw_bytes name)
{
    return name.length && (name.data[name.length - 1] == ')' || name.data[name.length - 1] == '>');
}

void pfw_kernel_name_shorten(pfw_buffer *out, pfw_bytes name)
{
    const char anonymous[] = "(anonymous namespace)::";
    size_t start = out->length;
    size_t depth = 0;

    for (size_t at = 0; is_signature(name) && at < name.length; at++) {
        char byte = name.data[at];

        if (!depth && pfw_bytes_starts_with(pfw_bytes_after(name, at), anonymous))
            at += strlen(anonymous) - 1;
        else if (byte == '<' || byte == '(')
            depth++;
        else if (depth && (byte == ')' || (byte == '>' && name.data[at - 1] != '-')))
            depth--;
        else if (!depth && byte == ' ')
            out->length = start; /* that was the return type */
        else if (!depth)
            pfw_buffer_add_byte(out, byte);
    }

    /* Nothing is left of "Memcpy HtoD (Pinned -> Device)", as a blank precedes its bracket. */
    if (out->length == start)
        pfw_buffer_add(out, name);
}
