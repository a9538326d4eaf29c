#include "trace/torch.h"

#include "base/number.h"

static pfw_bytes without_number(pfw_bytes name)
{
    while (name.length && pfw_is_digit(name.data[name.length - 1]))
        name.length--;
    return name;
}

bool pfw_names_profiler_step(pfw_bytes name)
{
    return name.length > strlen(PFW_PROFILER_STEP) &&
           pfw_bytes_is(without_number(name), PFW_PROFILER_STEP);
}

/* Profiles of 2021 have no span of the engine's own, but only such as AddBackward0. */
static bool is_backward(pfw_bytes name)
{
    const pfw_bytes ending = pfw_bytes_of("Backward");

    name = without_number(name);
    return pfw_bytes_starts_with(name, "autograd::engine::") ||
           pfw_bytes_starts_with(name, "torch::autograd::") ||
           (name.length >= ending.length &&
            pfw_bytes_equal(pfw_bytes_after(name, name.length - ending.length), ending));
}

pfw_torch_part pfw_torch_part_of(pfw_bytes cat, pfw_bytes name)
{
    bool is_operator = pfw_bytes_is(cat, "cpu_op") || pfw_bytes_is(cat, "Operator");

    if (!is_operator && !pfw_bytes_is(cat, "user_annotation"))
        return pfw_bytes_is(cat, PFW_GPU_ANNOTATION) ? PFW_TORCH_GPU_ANNOTATION : PFW_TORCH_NONE;
    if (pfw_names_profiler_step(name))
        return PFW_TORCH_STEP;
    if (!is_operator)
        return PFW_TORCH_ANNOTATION;
    return is_backward(name) ? PFW_TORCH_BACKWARD : PFW_TORCH_OPERATOR;
}
