/* Any bytes as a .prv, a .pcf and a .row. A record that is written out reads back the same, and a
 * unified .pcf keeps every label. */
#include <stdio.h>
#include <unistd.h>

#include "../support/gzip_read_back.h"
#include "paraver/check.h"
#include "paraver/relabel.h"
#include "paraver/rows.h"
#include "paraver/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static pfw_bytes padded(pfw_buffer *text)
{
    memset(pfw_buffer_room(text, 0), 0, PFW_BUFFER_SLACK);
    return pfw_buffer_bytes(text);
}

static void write_records(pfw_bytes text, pfw_buffer *out)
{
    pfw_prv_record record;

    while (text.length) {
        pfw_prv_record_take(&text, &record);

        pfw_prv_record slow = record;
        pfw_prv_pair pair;
        while (pfw_prv_pair_take(&slow, &pair))
            continue;
        require(pfw_prv_record_is_sound(&record) == (slow.kind != PFW_PRV_BROKEN));
        if (record.kind != PFW_PRV_BROKEN && record.kind != PFW_PRV_NOTE)
            pfw_prv_add_record(out, &record);
    }
}

static void read_as_records(pfw_bytes bytes)
{
    pfw_buffer texts[3] = {0};

    pfw_buffer_add(&texts[0], bytes);
    write_records(padded(&texts[0]), &texts[1]);
    write_records(padded(&texts[1]), &texts[2]);
    require(pfw_bytes_equal(pfw_buffer_bytes(&texts[1]), pfw_buffer_bytes(&texts[2])));
    for (size_t i = 0; i < PFW_COUNT_OF(texts); i++)
        pfw_buffer_free(&texts[i]);
}

static pfw_status note_fault(void *context, const char *fault, pfw_error *error)
{
    (void)error;
    pfw_buffer_add_text(context, fault);
    return PFW_OK;
}

/* The faults do not depend on where batches end. */
static void read_as_trace(pfw_bytes bytes)
{
    int file = file_holding(bytes);
    pfw_buffer faults[2] = {0};
    pfw_error error;
    char path[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    for (size_t i = 0; i < PFW_COUNT_OF(faults); i++) {
        pfw_run_options options = {.threads = 1, .chunk_bytes = i ? 40 : 0};
        pfw_prv_job job = {.options = &options};
        pfw_prv_checker checker = {note_fault, &faults[i], 0};

        require(pfw_prv_check(&job, path, &checker, &error) == PFW_OK);
    }
    if (pfw_bytes_starts_with(bytes, "#P"))
        require(pfw_bytes_equal(pfw_buffer_bytes(&faults[0]), pfw_buffer_bytes(&faults[1])));
    pfw_buffer_free(&faults[0]);
    pfw_buffer_free(&faults[1]);
    close(file);
}

static void check_labels_stay(const pfw_prv_relabeling *relabeling, const pfw_prv_labels *after)
{
    const pfw_prv_labels *before = relabeling->labels;

    for (size_t i = 0; i < before->types.count; i++) {
        const pfw_prv_block *block = &before->blocks.items[before->types.items[i].block];

        for (size_t at = block->first_value; at < block->first_value + block->value_count; at++) {
            pfw_prv_pair pair = {before->types.items[i].type,
                                 .value = before->values.items[at].number};
            const pfw_prv_label *old =
                pfw_prv_find_value(before, pfw_prv_find_type(before, pair.type), pair.value);
            const pfw_prv_label *new =
                pfw_prv_find_value(after, pfw_prv_find_type(after, pair.type),
                                   pfw_prv_relabel(relabeling, &pair).value);

            require(old && new &&pfw_bytes_equal(old->label, new->label));
        }
    }
}

static void unify_labels(const pfw_prv_labels *labels, size_t choice)
{
    pfw_prv_range items[] = {{0, 7, 0}, {8, 99, 1}};
    pfw_prv_ranges ranges = {items, PFW_COUNT_OF(items), PFW_COUNT_OF(items)};
    pfw_prv_numbering numbering = {.rules = {choice & 1, choice & 2, choice & 4}};
    pfw_prv_groups groups = {0};
    pfw_prv_relabeling relabeling;
    pfw_prv_labels after = {0};
    pfw_error error;

    require(pfw_prv_groups_form(&groups, &ranges, labels, 1));
    require(pfw_prv_relabeling_open(&relabeling, labels, &groups, &numbering, false));
    require(pfw_prv_numbering_assign(&numbering));
    require(pfw_prv_relabeling_write(&relabeling, &after.file.text, &error) == PFW_OK);
    padded(&after.file.text);
    require(pfw_prv_labels_parse(&after, &error) == PFW_OK && after.faults.count == 0);
    check_labels_stay(&relabeling, &after);

    pfw_prv_labels_free(&after);
    pfw_prv_relabeling_close(&relabeling);
    pfw_prv_numbering_free(&numbering);
    pfw_prv_groups_free(&groups);
}

static void read_as_companions(pfw_bytes bytes)
{
    pfw_prv_labels labels = {0};
    pfw_prv_rows rows = {0};
    pfw_error error;

    pfw_buffer_add(&labels.file.text, bytes);
    padded(&labels.file.text);
    require(pfw_prv_labels_parse(&labels, &error) == PFW_OK);
    if (labels.faults.count == 0)
        unify_labels(&labels, bytes.length);
    pfw_prv_labels_free(&labels);

    pfw_buffer_add(&rows.file.text, bytes);
    require(pfw_prv_rows_parse(&rows, &error) == PFW_OK);
    pfw_prv_rows_free(&rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pfw_bytes bytes = {(const char *)data, size};

    read_as_records(bytes);
    read_as_trace(bytes);
    read_as_companions(bytes);
    return 0;
}
