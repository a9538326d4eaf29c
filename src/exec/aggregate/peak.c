#include "exec/aggregate/peak.h"

static void replace_earliest(int64_t *heap, size_t count, int64_t end_ns)
{
    size_t at = 0;

    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= end_ns)
            break;
        heap[at] = heap[child];
    }
    heap[at] = end_ns;
}

bool pfw_peak_add(pfw_peak *peak, int64_t begin_ns, int64_t end_ns)
{
    size_t at = peak->ends_ns.count;

    if (at && peak->ends_ns.items[0] <= begin_ns) {
        replace_earliest(peak->ends_ns.items, at, end_ns);
        return true;
    }
    if (!PFW_PUSH(peak->ends_ns, end_ns))
        return false;

    int64_t *heap = peak->ends_ns.items;

    for (; at && heap[(at - 1) / 2] > end_ns; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = end_ns;
    return true;
}
