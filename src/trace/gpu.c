#include "trace/gpu.h"

#include <strings.h>

#include "base/bytes.h"
#include "base/error.h"

/* Profiles of 2021 have Kernel, Memcpy, Memset and Runtime. */
static const struct {
    const char *cat;
    pfw_gpu_part part;
} CATEGORIES[] = {
    {"kernel", PFW_GPU_WORK},         {"gpu_memcpy", PFW_GPU_WORK},
    {"gpu_memset", PFW_GPU_WORK},     {"memcpy", PFW_GPU_WORK},
    {"memset", PFW_GPU_WORK},         {"mtia_ccp_events", PFW_GPU_WORK},
    {"cuda_runtime", PFW_GPU_LAUNCH}, {"cuda_driver", PFW_GPU_LAUNCH},
    {"runtime", PFW_GPU_LAUNCH},      {"mtia_runtime", PFW_GPU_LAUNCH},
};

pfw_gpu_part pfw_gpu_part_of(pfw_bytes cat)
{
    for (size_t at = 0; at < PFW_COUNT_OF(CATEGORIES); at++) {
        if (cat.length == strlen(CATEGORIES[at].cat) &&
            strncasecmp(cat.data, CATEGORIES[at].cat, cat.length) == 0)
            return CATEGORIES[at].part;
    }
    return PFW_GPU_NONE;
}
