/* Adds up events by the path of names that leads to them. */
#ifndef PFW_REPORT_CALL_TREE_H
#define PFW_REPORT_CALL_TREE_H

#include "report/reporter.h"

enum {
    PFW_MAX_DEPTH = 256 /* deeper events count as their ancestor's own time */
};

typedef struct {
    pfw_cell name;
    uint32_t parent;
    uint32_t depth; /* 1 for an outermost event */
    uint64_t count;
    pfw_wide total_ns;
    pfw_wide self_ns; /* what no child covers */
    bool has_bytes;
    pfw_wide bytes; /* its own, or else its children's */
} pfw_tree_node;

/* Node 0 is the root, and is no event. A parent comes before its children. An ancestor of what is
 * selected has a node too, with at least its children's total. The owner frees nodes.items. */
typedef struct pfw_tree {
    PFW_ARRAY(pfw_tree_node) nodes;
    /* The caller may set these two. */
    bool skips_self;           /* which is faster */
    struct pfw_tree *gpu_tree; /* gets the GPU work that this tree leaves out */
    uint64_t too_deep;
    bool is_of_gpu_work;
    bool leaves_out_gpu_work;
} pfw_tree;

typedef enum {
    /* GPU work outlasts its launch, so the two kinds of time make no one tree. This has GPU work
     * only where nothing else is selected, and likewise the profiler's own span. Every ProfilerStep
     * has the one name ProfilerStep#N. */
    PFW_TREE_OF_CALLEES,
    PFW_TREE_OF_GPU_WORK,
    /* The selected events are outermost, and a node's children are its callers. Each has the
     * figures of the selected events that it leads to, and as self the time of those with no more
     * callers. */
    PFW_TREE_OF_CALLERS
} pfw_tree_kind;

/* Of the single events that a selection, which may narrow the reporter's, has inside its windows.
 */
PFW_MUST_USE pfw_status pfw_tree_build(pfw_reporter *reporter, const pfw_selection *selection,
                                       pfw_tree_kind kind, pfw_tree *tree, pfw_error *error);

#endif
