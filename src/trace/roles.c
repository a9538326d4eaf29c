#include "trace/roles.h"

#include "base/bytes.h"
#include "base/c_locale.h"
#include "base/error.h"
#include "trace/calls.h"
#include "trace/gpu.h"

/* A phase's present name comes before its older ones, which hold in any category. */
static const struct {
    const char *cat;
    const char *name; /* a glob */
    pfw_event_class event_class;
} PHASES[] = {
    {"ai_root", "ai_root", {PFW_ROLE_ROOT, 0}},
    {"pipeline", "train", {PFW_ROLE_TRAIN, 0}},
    {"pipeline", "epoch", {PFW_ROLE_EPOCH, 0}},
    {"checkpoint", "restart", {PFW_ROLE_RESTART, 0}},
    {"checkpoint", "capture", {PFW_ROLE_CAPTURE, 0}},
    {"dataloader", "fetch.block", {PFW_ROLE_STEP, 0}},
    {"dataloader", "fetch.iter", {PFW_ROLE_WAIT, 0}},
    {"compute", "compute", {PFW_ROLE_COMPUTE, 0}},
    {"compute", "backward", {PFW_ROLE_BACKWARD, 0}},
    {"compute", "forward", {PFW_ROLE_FORWARD, 0}},
    {"data", "item", {PFW_ROLE_ITEM, 0}},
    {"data", "preprocess", {PFW_ROLE_PREPROCESS, 0}},
    {"compute", "step", {PFW_ROLE_OPTIMIZER, 0}},
    {"pipeline", "evaluate", {PFW_ROLE_EVALUATE, 0}},
    {PFW_COMMUNICATION_CATEGORY, PFW_MPI_BOOKKEEPING_NAMES, {PFW_ROLE_NONE, 0}},
    {PFW_COMMUNICATION_CATEGORY, "*", {PFW_ROLE_COMMUNICATION, 0}},
    {"collective", "*", {PFW_ROLE_COMMUNICATION, 0}},
    {"p2p", "*", {PFW_ROLE_COMMUNICATION, 0}},
    {"rma", "*", {PFW_ROLE_COMMUNICATION, 0}},
    {"pipeline", "epoch.block", {PFW_ROLE_EPOCH, 1}},
    {"dataloader", "fetch", {PFW_ROLE_WAIT, PFW_BARE_FETCH}},
    /* DLIO's data generator loops as training does. */
    {"generator", "loop.*", {PFW_ROLE_NONE, 0}},
    {NULL, "DLIOBenchmark.run", {PFW_ROLE_ROOT, 1}},
    {NULL, "DLIOBenchmark._train", {PFW_ROLE_EPOCH, 2}},
    {NULL, "loop.iter", {PFW_ROLE_WAIT, 1}},
    {NULL, "loop.yield", {PFW_ROLE_STEP, 1}},
    /* The same under pydftracer 1.0.2, which DLIO 2.0.0 pins. */
    {"dlio_benchmark", "<module>.iter", {PFW_ROLE_WAIT, 1}},
    {"dlio_benchmark", "<module>.yield", {PFW_ROLE_STEP, 1}},
    {NULL, PFW_DLIO_COMPUTE_NAMES, {PFW_ROLE_COMPUTE, 1}},
    {NULL, "*Dataset.__getitem__", {PFW_ROLE_ITEM, 1}},
    {NULL, "*.preprocess", {PFW_ROLE_PREPROCESS, 1}},
    {NULL, "*.save_checkpoint", {PFW_ROLE_CAPTURE, 1}},
    {NULL, "*Checkpointing.checkpoint", {PFW_ROLE_CAPTURE, 1}},
    {NULL, "*Framework.checkpoint", {PFW_ROLE_CAPTURE, 2}},
    {NULL, "*.load_checkpoint", {PFW_ROLE_RESTART, 1}},
    {NULL, "*._eval", {PFW_ROLE_EVALUATE, 1}},
    {"state", "Running", {PFW_ROLE_COMPUTE, 0}}, /* Paraver's time outside the runtimes */
    {NULL, "sched_switch", {PFW_ROLE_SWITCH, 0}},
    {NULL, "sched:sched_switch", {PFW_ROLE_SWITCH, 0}}, /* as perf calls it */
};

_Static_assert(PFW_ROLE_LIBRARY - PFW_ROLE_READ == PFW_CALL_LIBRARY - PFW_CALL_READ,
               "each kind of call has a role");

/* Tracers other than DFTracer put these in categories of their own. */
static bool is_mpi_communication(pfw_bytes name)
{
    static const char *const starts[] = {
        "Barrier", "Bcast", "All",  "Reduce", "Gather", "Scatter", "Scan",  "Exscan", "Neighbor_",
        "Send",    "Ssend", "Recv", "Wait",   "Probe",  "Isend",   "Irecv", "Iall",   "Ibarrier"};

    if (!pfw_bytes_starts_with(name, "MPI_") || pfw_bytes_is(name, "MPI_Alloc_mem"))
        return false;
    for (size_t at = 0; at < PFW_COUNT_OF(starts); at++)
        if (pfw_bytes_starts_with(pfw_bytes_after(name, strlen("MPI_")), starts[at]))
            return true;
    return false;
}

bool pfw_cell_is(const pfw_texts *texts, pfw_cell cell, const char *text)
{
    return pfw_cell_is_text(cell) && pfw_bytes_is(pfw_texts_get(texts, cell), text);
}

/* Older profiles have annotations among their operators. */
static pfw_event_class classify_profiled(pfw_bytes cat, pfw_bytes name)
{
    pfw_torch_part part = pfw_torch_part_of(cat, name);

    if (pfw_gpu_part_of(cat) == PFW_GPU_WORK && !pfw_bytes_is(name, "sched_switch"))
        return (pfw_event_class){(pfw_role)(PFW_ROLE_GPU_COMPUTE + pfw_work_type_of(cat, name)), 0};
    if (part == PFW_TORCH_NONE || part == PFW_TORCH_GPU_ANNOTATION)
        return (pfw_event_class){pfw_is_profiler_mark(cat) ? PFW_ROLE_MARK : PFW_ROLE_NONE, 0};
    if (part == PFW_TORCH_STEP)
        return (pfw_event_class){PFW_ROLE_STEP, PFW_PROFILED};
    if (pfw_bytes_starts_with(name, "enumerate(DataLoader)#"))
        return (pfw_event_class){PFW_ROLE_WAIT, PFW_PROFILED};
    if (pfw_bytes_starts_with(name, "gloo:"))
        return (pfw_event_class){PFW_ROLE_COMMUNICATION, 0};
    return (pfw_event_class){part == PFW_TORCH_ANNOTATION ? PFW_ROLE_NONE : PFW_ROLE_OPERATOR, 0};
}

pfw_event_class pfw_classify(const pfw_texts *texts, pfw_cell cat, pfw_cell name)
{
    if (!pfw_cell_is_text(name))
        return (pfw_event_class){PFW_ROLE_NONE, 0};

    pfw_bytes text = pfw_texts_get(texts, name);
    pfw_bytes category = pfw_cell_is_text(cat) ? pfw_texts_get(texts, cat) : PFW_LITERAL("");
    pfw_call_kind call = pfw_call_type_of(category, text).kind;
    pfw_event_class profiled = classify_profiled(category, text);

    if (profiled.role != PFW_ROLE_NONE)
        return profiled;
    if (call != PFW_CALL_NONE)
        return (pfw_event_class){(pfw_role)(PFW_ROLE_READ + (call - PFW_CALL_READ)), 0};
    if (is_mpi_communication(text))
        return (pfw_event_class){PFW_ROLE_COMMUNICATION, 0};
    for (size_t at = 0; at < PFW_COUNT_OF(PHASES); at++)
        if ((!PHASES[at].cat || pfw_cell_is(texts, cat, PHASES[at].cat)) &&
            pfw_glob_matches(PHASES[at].name, text.data))
            return PHASES[at].event_class;
    return (pfw_event_class){PFW_ROLE_NONE, 0};
}

const char *pfw_phase_name(pfw_role role)
{
    size_t at = 0;

    while (PHASES[at].event_class.role != role)
        at++;
    return PHASES[at].name;
}

void pfw_phase_list_names(pfw_roles roles, pfw_buffer *list)
{
    for (size_t at = 0; at < PFW_COUNT_OF(PHASES); at++)
        if (roles & 1U << PHASES[at].event_class.role)
            pfw_buffer_format(list, "%s,", PHASES[at].name);
}

bool pfw_names_training_root(pfw_bytes name)
{
    for (size_t at = 0; at < PFW_COUNT_OF(PHASES); at++)
        if (PHASES[at].event_class.role == PFW_ROLE_ROOT && pfw_bytes_is(name, PHASES[at].name))
            return true;
    return false;
}
