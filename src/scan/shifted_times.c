#include "scan/shifted_times.h"

#include "model/run.h"
#include "trace/members.h"

pfw_status pfw_shift_summary(pfw_series_summary *summary, int64_t shift_ns)
{
    pfw_column_summary *starts = (pfw_column_summary *)pfw_summary_column(summary, PFW_COLUMN_TS);
    int64_t *last_end = &summary->entry.last_end;

    if (!pfw_shift_time(&starts->numbers.least, shift_ns) ||
        !pfw_shift_time(&starts->numbers.most, shift_ns) ||
        __builtin_add_overflow(*last_end, shift_ns, last_end))
        return PFW_DAMAGED;
    summary->entry.ts = starts->numbers;
    return PFW_OK;
}

pfw_status pfw_shifted_starts_get(const pfw_column_decoder *decoder,
                                  const pfw_column_summary *column, pfw_bytes bytes, size_t rows,
                                  int64_t shift_ns, pfw_column_values *values)
{
    pfw_column_summary recorded = *column;

    recorded.numbers.least -= shift_ns;
    recorded.numbers.most -= shift_ns;
    PFW_TRY(pfw_column_get(decoder, &recorded, bytes, rows, (pfw_integers){0}, values));

    pfw_cell *cells = values->cells;
    for (size_t row = 0; row < rows; row++)
        cells[row] += shift_ns;
    values->numbers = column->numbers;
    return PFW_OK;
}

static int power_of(int64_t unit_ns)
{
    int power = 0;

    while (pfw_power_of_ten(power) < unit_ns)
        power++;
    return power;
}

/* A quoted ts stays quoted, since a node's value lies inside its quotes. */
static pfw_status shift_line(pfw_worker *worker, const pfw_resolved_series *series, pfw_bytes *line,
                             pfw_error *error)
{
    pfw_json *json = &worker->text.json;
    pfw_buffer *out = &worker->text.unescaped;
    int power = power_of(series->cells[PFW_FIELD_UNIT]);
    pfw_members members = {0};
    int64_t ts_ns;

    pfw_json_result scanned = pfw_json_scan(json, *line);
    if (scanned == PFW_JSON_NO_MEMORY)
        return pfw_fail_memory(error);
    if (scanned == PFW_JSON_SCANNED)
        pfw_members_find(&members, json, out);

    const pfw_json_node *ts = members.nodes[PFW_MEMBER_TS];
    if (!ts || !pfw_node_number(ts, power, &ts_ns) || !pfw_shift_time(&ts_ns, series->shift_ns))
        return pfw_fail_extent(error, worker->text.extent, "place of a record");

    size_t before = (size_t)(ts->value.data - line->data);
    out->length = 0;
    pfw_buffer_add(out, (pfw_bytes){line->data, before});
    pfw_decimal_write(out, pfw_decimal_scaled(ts_ns, power));
    pfw_buffer_add(out, pfw_bytes_after(*line, before + ts->value.length));
    *line = (pfw_bytes){pfw_arena_copy(&worker->scratch, pfw_buffer_bytes(out)), out->length};
    return line->data && !out->failed ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_shift_lines(pfw_worker *worker, pfw_batch *batch, pfw_bytes *lines, pfw_error *error)
{
    const uint32_t *parts;

    if (!pfw_run_is_shifted(worker->context->run))
        return PFW_OK;
    PFW_TRY(pfw_batch_parts(batch, &parts, error));
    for (size_t row = 0; row < batch->count; row++) {
        const pfw_resolved_series *series = batch->parts[parts[row]].series;

        if (series->shift_ns)
            PFW_TRY(shift_line(worker, series, &lines[row], error));
    }
    return PFW_OK;
}
