#include "naive_aggregate.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/number.h"
#include "sketch/percentile.h"

void write_cell(pfw_buffer *out, size_t column, pfw_cell cell)
{
    if (pfw_cell_is_text(cell))
        pfw_buffer_format(out, "w%05zu", pfw_text_number(cell));
    else if (cell != PFW_MISSING)
        pfw_decimal_write(out, pfw_decimal_scaled(cell, column == ARGUMENT ? ARGUMENT_SCALE : 0));
}

void end_row(row_list *rows, pfw_buffer *row)
{
    assert_non_null(pfw_buffer_string(row));
    assert_true(PFW_PUSH(*rows, row->data));
}

static pfw_cell key_of(const pfw_group_key *key, const event *one)
{
    pfw_cell cell = one->cells[key->column];
    int64_t width = key->bucket_ns;

    return width ? cell - (cell % width + width) % width : cell;
}

static int compare_keys(const void *a, const void *b, void *context)
{
    const pfw_grouping *grouping = context;
    int order = 0;

    for (size_t at = 0; !order && at < grouping->key_count; at++)
        order = PFW_COMPARE(key_of(&grouping->keys[at], a), key_of(&grouping->keys[at], b));
    return order;
}

/* Numbers, then texts, then missing cells. */
static int compare_cells(const void *a, const void *b, void *column)
{
    pfw_cell first = ((const event *)a)->cells[*(const size_t *)column];
    pfw_cell second = ((const event *)b)->cells[*(const size_t *)column];

    if (first == PFW_MISSING || second == PFW_MISSING)
        return PFW_COMPARE(first == PFW_MISSING, second == PFW_MISSING);
    return PFW_COMPARE((uint64_t)first - (uint64_t)PFW_LEAST_INTEGER,
                       (uint64_t)second - (uint64_t)PFW_LEAST_INTEGER);
}

/* One column of one group, with the events in its order. */
typedef struct {
    const event *events;
    size_t count;
    size_t column;
    size_t numbers;
    size_t present;
    uint64_t weight; /* of the numbers */
    pfw_wide sum;
} ordered;

static ordered order_by(event *events, size_t count, size_t column)
{
    ordered all = {events, count, column, 0, 0, 0, 0};

    qsort_r(events, count, sizeof *events, compare_cells, &column);
    for (; all.present < count && events[all.present].cells[column] != PFW_MISSING; all.present++) {
        const event *next = &events[all.present];

        if (pfw_cell_is_integer(next->cells[column])) {
            all.numbers++;
            all.weight += next->weight;
            all.sum += (pfw_wide)next->cells[column] * next->weight;
        }
    }
    return all;
}

static pfw_cell cell_at(ordered all, size_t at)
{
    return at < all.present ? all.events[at].cells[all.column] : PFW_MISSING;
}

static pfw_cell naive_percentile(ordered all, const pfw_aggregate_call *call)
{
    uint64_t rank = pfw_percentile_rank(call->percentile, all.weight);
    size_t at = 0;

    if (!all.numbers)
        return PFW_MISSING;
    for (; all.events[at].weight < rank; at++)
        rank -= all.events[at].weight;
    return call->is_approximate ? pfw_sketch_middle(pfw_sketch_bin_of(cell_at(all, at)))
                                : cell_at(all, at);
}

static pfw_cell naive_distinct(ordered all)
{
    pfw_cell distinct = 0;

    for (size_t at = 0; at < all.present; at++)
        distinct += cell_at(all, at) != cell_at(all, at + 1);
    return distinct;
}

static pfw_cell naive_busy(ordered all)
{
    int64_t until_ns = INT64_MIN;
    int64_t busy_ns = 0;

    for (const event *next = all.events; next < all.events + all.count; next++) {
        int64_t end_ns = next->cells[TS] + PFW_MAX(next->cells[DUR], 0);

        until_ns = PFW_MAX(until_ns, next->cells[TS]);
        busy_ns += PFW_MAX(end_ns - until_ns, 0);
        until_ns = PFW_MAX(until_ns, end_ns);
    }
    return busy_ns;
}

static double naive_deviation(ordered all)
{
    long double squares = 0;

    for (size_t at = 0; at < all.numbers; at++)
        squares +=
            powl((long double)((pfw_wide)cell_at(all, at) * all.weight - all.sum) / all.weight, 2) *
            all.events[at].weight;
    return (double)(sqrtl(squares / (all.weight - 1)) / (all.column == ARGUMENT ? 1000 : 1));
}

static void write_naive(pfw_buffer *out, event *events, size_t count,
                        const pfw_aggregate_call *call)
{
    ordered all = order_by(events, count, call->column == PFW_NO_COLUMN ? TS : call->column);

    if (call->function == PFW_AGGREGATE_COUNT)
        write_cell(out, TS, (pfw_cell)all.weight);
    if (call->function == PFW_AGGREGATE_SUM && all.numbers)
        pfw_decimal_write(out,
                          pfw_decimal_scaled(all.sum, all.column == ARGUMENT ? ARGUMENT_SCALE : 0));
    if (call->function == PFW_AGGREGATE_MIN || call->function == PFW_AGGREGATE_MAX)
        write_cell(out, all.column,
                   cell_at(all, call->function == PFW_AGGREGATE_MIN ? 0 : all.present - 1));
    if (call->function == PFW_AGGREGATE_STDDEV && all.weight > 1)
        pfw_buffer_format(out, "%.7g", naive_deviation(all));
    if (call->function == PFW_AGGREGATE_DISTINCT)
        write_cell(out, TS, naive_distinct(all));
    if (call->function == PFW_AGGREGATE_PERCENTILE)
        write_cell(out, all.column, naive_percentile(all, call));
    if (call->function == PFW_AGGREGATE_BUSY)
        write_cell(out, TS, naive_busy(all));
    pfw_buffer_add_byte(out, ',');
}

row_list aggregate_naively(pfw_grouping *grouping, event *events, size_t count)
{
    row_list rows = {0};

    qsort_r(events, count, sizeof *events, compare_keys, grouping);
    for (size_t first = 0, end = 0; first < count || !(grouping->key_count || rows.count);
         first = end) {
        pfw_buffer row = {0};

        while (end < count && !compare_keys(&events[first], &events[end], grouping))
            end++;
        for (size_t at = 0; at < grouping->key_count; at++) {
            write_cell(&row, grouping->keys[at].column,
                       key_of(&grouping->keys[at], &events[first]));
            pfw_buffer_add_byte(&row, ',');
        }
        for (size_t at = 0; at < grouping->call_count; at++)
            write_naive(&row, events + first, end - first, &grouping->calls[at]);
        end_row(&rows, &row);
    }
    return rows;
}
