#include "context/roles.h"

#include "model/run.h"

#define PERIODS (PFW_ROLE(EPOCH) | PFW_ROLE(STEP))

pfw_event_class pfw_run_classify(const pfw_run *run, pfw_cell cat, pfw_cell name)
{
    const char *phases = run->options.phases;
    pfw_event_class usual = pfw_classify(run->texts, cat, name);

    if (PFW_ROLES_OF_GPU & 1U << usual.role && run->has_own_kernels)
        usual = pfw_classify(run->texts, PFW_MISSING, name);
    if (!phases || !pfw_cell_is_text(name))
        return usual;

    pfw_bytes text = pfw_texts_get(run->texts, name);
    pfw_role own = pfw_own_role(phases, ~PERIODS, text);

    if (PFW_ROLES_OF_GPU & 1U << usual.role)
        return (pfw_event_class){own == PFW_ROLE_COMPUTE         ? PFW_ROLE_GPU_COMPUTE
                                 : own == PFW_ROLE_COMMUNICATION ? PFW_ROLE_GPU_COMMUNICATION
                                                                 : usual.role,
                                 0};
    if (own != PFW_ROLE_NONE)
        return (pfw_event_class){own, 0};
    if (usual.role != PFW_ROLE_NONE && !((PERIODS | PFW_ROLE(OPERATOR)) & 1U << usual.role))
        return usual;

    /* Own names of epochs and steps replace the usual ones. */
    own = pfw_own_role(phases, PERIODS, text);
    if (own != PFW_ROLE_NONE || pfw_own_roles(phases) & 1U << usual.role)
        return (pfw_event_class){own, 0};
    return usual;
}

pfw_roles pfw_run_own_roles(const pfw_run *run)
{
    return pfw_own_roles(run->options.phases);
}

void pfw_run_list_own_names(const pfw_run *run, pfw_roles roles, pfw_buffer *list)
{
    pfw_own_list_names(run->options.phases, roles, list);
}
