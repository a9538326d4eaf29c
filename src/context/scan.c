#include "context/scan.h"

pfw_status pfw_context_scan(pfw_run *run, const pfw_selection *selection,
                            const pfw_consumer *consumer, pfw_query_stats *stats, pfw_error *error)
{
    return pfw_scan(run, selection, consumer, stats, error);
}
