#include "trace/series.h"

#include "trace/kernels.h"

void pfw_series_put(pfw_buffer *out, const pfw_series *series)
{
    pfw_put_unsigned(out, series->flags);
    pfw_put_signed(out, series->pid);
    pfw_put_signed(out, series->unit_ns);
    pfw_put_string(out, series->cat);
    pfw_put_string(out, series->name);
    pfw_put_string(out, series->host);
}

void pfw_series_get(pfw_wire *in, pfw_series *series)
{
    series->flags = (unsigned)pfw_get_unsigned(in);
    series->pid = pfw_get_signed(in);
    series->unit_ns = pfw_get_signed(in);
    series->cat = pfw_get_string(in);
    series->name = pfw_get_string(in);
    series->host = pfw_get_string(in);

    if (series->pid <= -PFW_INTEGER_LIMIT || series->unit_ns <= 0)
        pfw_wire_fail(in);
}
