#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"
#include "index/format/catalog.h"
#include "index/format/matrix.h"
#include "pfw/query.h"
#include "store/kv_file.h"
#include "store/transaction.h"

#define OK(call) assert_int_equal(call, PFW_OK)

enum {
    MEBIBYTE = 1 << 20
};

static char folder[32];
static pfw_store store;
static pfw_error error;
static pfw_buffer noise;

static int make_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/pfw-store-XXXXXX");
    store = pfw_store_of(folder, NULL);
    for (uint64_t at = 0; noise.length < 7 * MEBIBYTE; at++)
        pfw_put_fixed(&noise, pfw_scatter(at));
    return !mkdtemp(folder);
}

static int remove_folder(void **state)
{
    uint64_t removed = 0;
    pfw_status status = pfw_store_remove(&store, PFW_LOCATION_BESIDE, &removed, &error);

    (void)state;
    pfw_store_close(&store);
    pfw_buffer_free(&noise);
    return status != PFW_OK || rmdir(folder) != 0;
}

static void assert_holds(const pfw_segment *segment, uint64_t position, pfw_bytes wanted)
{
    char *found = malloc(wanted.length + 1);

    OK(pfw_segment_read(segment, position, wanted.length, found, &error));
    assert_true(pfw_bytes_equal((pfw_bytes){found, wanted.length}, wanted));
    free(found);
}

static void publish(pfw_transaction *transaction)
{
    pfw_snapshot snapshot = {0};

    OK(pfw_transaction_put(transaction, PFW_KV_CATALOG, PFW_LITERAL("root"), PFW_LITERAL("catalog"),
                           &error));

    OK(pfw_transaction_publish(transaction, &(pfw_segments){0}, (pfw_readers){0}, &snapshot,
                               &error));
    pfw_transaction_close(transaction);
    free((void *)snapshot.segments.items);
}

static pfw_transaction *begin(void)
{
    return pfw_transaction_open(&store, PFW_LOCATION_BESIDE, UINT64_MAX);
}

static void publish_segment(pfw_bytes bytes)
{
    pfw_transaction *transaction = begin();
    pfw_segment *segment;

    OK(pfw_transaction_add(transaction, bytes, &segment, &(uint64_t){0}, &error));
    publish(transaction);
}

/* As another process would. */
static pfw_snapshot load(void)
{
    pfw_snapshot snapshot = {0};

    pfw_store_close(&store);
    store = pfw_store_of(folder, NULL);
    OK(pfw_store_load(&store, PFW_LOCATION_BESIDE, &snapshot, &error));
    return snapshot;
}

static void a_segment_of_any_length_reads_back(void **state)
{
    const size_t lengths[] = {
        1, 2000, 2100, 4080, 4081, MEBIBYTE - 1, MEBIBYTE, MEBIBYTE + 1, 6 * MEBIBYTE + 5000};

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(lengths); at++) {
        pfw_bytes bytes = {noise.data, lengths[at]};

        publish_segment(bytes);

        pfw_snapshot snapshot = load();
        const pfw_segment *segment = snapshot.segments.items[0];
        assert_holds(segment, 0, bytes);
        assert_holds(segment, bytes.length / 3, pfw_bytes_after(bytes, bytes.length / 3));
        assert_int_equal(pfw_segment_read(segment, bytes.length, 1, folder, &error), PFW_DAMAGED);
        assert_int_equal(pfw_segment_read(segment, UINT64_MAX, 2, folder, &error), PFW_DAMAGED);
        free((void *)snapshot.segments.items);
    }
}

/* Around each size at which LMDB stores a value otherwise, and larger than a batch. */
static pfw_bytes value_of(size_t number)
{
    const size_t lengths[] = {0, 1, 2000, 2100, 4072, 4073, 4087, 4088, 4089, 9000, 70000};
    size_t length = number == 100 ? 3 * MEBIBYTE : lengths[number % PFW_COUNT_OF(lengths)];

    return (pfw_bytes){noise.data + number, length};
}

static pfw_bytes key_of(size_t number, char key[16])
{
    snprintf(key, 16, "%06zu", 2 * number + 1);
    return pfw_bytes_of(key);
}

static void fill_table(pfw_transaction *transaction, size_t count)
{
    char key[16];

    for (size_t at = 0; at < count; at++)
        OK(pfw_transaction_put(transaction, PFW_KV_PATHS, key_of(at, key), value_of(at), &error));
}

static void assert_filled(const pfw_kv *table, size_t count)
{
    pfw_arena storage = {0};
    pfw_bytes value;
    char key[16];

    assert_int_equal(pfw_kv_count(table), count);
    for (size_t at = 0; at < count; at++) {
        OK(pfw_kv_get(table, key_of(at, key), &storage, &value, &error));
        assert_true(pfw_bytes_equal(value, value_of(at)));
        snprintf(key, sizeof key, "%06zu", 2 * at);
        assert_int_equal(pfw_kv_upper_bound(table, pfw_bytes_of(key)), at);
        assert_int_equal(pfw_kv_get(table, pfw_bytes_of(key), &storage, &value, &error),
                         PFW_DAMAGED);
    }
    assert_int_equal(pfw_kv_read(table, count, &storage, &value, &error), PFW_DAMAGED);
    pfw_arena_free(&storage);
}

static const pfw_kv *load_table(void)
{
    pfw_snapshot snapshot = load();

    free((void *)snapshot.segments.items);
    if (snapshot.tables[PFW_KV_PATHS])
        OK(pfw_kv_open(snapshot.tables[PFW_KV_PATHS], &error));
    return snapshot.tables[PFW_KV_PATHS];
}

static void a_table_of_any_values_reads_back(void **state)
{
    const size_t counts[] = {1, 2, 3, 4, 5, 8, 11, 101, 102, 1500};

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(counts); at++) {
        pfw_transaction *transaction =
            at % 2 ? begin() : pfw_transaction_open_scratch(&store, MEBIBYTE);
        const pfw_kv *table;

        fill_table(transaction, counts[at]);
        OK(pfw_transaction_finish_table(transaction, PFW_KV_PATHS, &table, &error));
        assert_filled(table, counts[at]);
        pfw_transaction_close(transaction);

        fill_table(transaction = begin(), counts[at]);
        publish(transaction);
        assert_filled(load_table(), counts[at]);
    }
}

/* The tree is hashed whole at each opening, and has a limit. */
static void large_values_are_no_part_of_the_tree(void **state)
{
    pfw_transaction *transaction = begin();
    uint64_t tree_bytes = 0;
    char key[16];

    (void)state;
    for (size_t at = 0; at < 200; at++)
        OK(pfw_transaction_put(transaction, PFW_KV_PATHS, key_of(at, key),
                               (pfw_bytes){noise.data, 100000}, &error));
    publish(transaction);

    const pfw_kv_layout *layout = &load_table()->layout;
    for (size_t at = 0; at < layout->tree_count; at++)
        tree_bytes += layout->tree[at].length;
    assert_in_range(tree_bytes, 1, 16 * (uint64_t)sysconf(_SC_PAGESIZE));
}

static void a_table_is_carried_over_by_name_or_copied_if_it_is_gone(void **state)
{
    pfw_transaction *transaction = begin();

    (void)state;
    fill_table(transaction, 30);
    publish(transaction);
    for (int is_gone = 0; is_gone < 2; is_gone++) {
        const pfw_kv *table = load_table();
        pfw_file_name name = table->file->label.name;

        if (is_gone)
            assert_int_equal(unlink(table->file->path), 0);
        OK(pfw_transaction_carry(transaction = begin(), PFW_KV_PATHS, table, (pfw_readers){0},
                                 &error));
        publish(transaction);
        assert_filled(table = load_table(), 30);
        assert_int_equal(strcmp(name.text, table->file->label.name.text) != 0, is_gone);
    }
    publish(begin());
    assert_null(load_table());
}

static void a_table_overwritten_or_cut_while_it_is_open_is_an_error(void **state)
{
    pfw_transaction *transaction = begin();
    pfw_arena storage = {0};
    pfw_bytes value;

    (void)state;
    fill_table(transaction, 30);
    publish(transaction);

    const pfw_kv *table = load_table();
    for (uint64_t size = 0; size <= table->file->label.bytes; size += table->file->label.bytes) {
        assert_int_equal(truncate(table->file->path, (off_t)size), 0);
        for (size_t at = 0; at < pfw_kv_count(table); at++)
            assert_int_equal(pfw_kv_read(table, at, &storage, &value, &error), PFW_DAMAGED);
    }
    pfw_arena_free(&storage);
}

static void a_full_segment_is_followed_by_another(void **state)
{
    pfw_transaction *transaction = pfw_transaction_open(&store, PFW_LOCATION_BESIDE, 10000);
    pfw_segment *segment;
    uint64_t position;

    (void)state;
    for (size_t at = 0; at < 6; at++) {
        OK(pfw_transaction_add(transaction, (pfw_bytes){noise.data + at, 6000}, &segment, &position,
                               &error));
        assert_int_equal(position, at % 2 * 6000);
    }
    publish(transaction);

    pfw_snapshot snapshot = load();
    assert_int_equal(snapshot.segments.count, 3);
    for (size_t at = 0; at < 6; at++)
        assert_holds(snapshot.segments.items[at / 2], at % 2 * 6000,
                     (pfw_bytes){noise.data + at, 6000});
    free((void *)snapshot.segments.items);
}

static void a_segment_cut_while_it_is_open_is_an_error(void **state)
{
    (void)state;
    publish_segment(pfw_buffer_bytes(&noise));

    pfw_snapshot snapshot = load();
    const pfw_segment *segment = snapshot.segments.items[0];
    assert_int_equal(truncate(pfw_segment_path(segment), MEBIBYTE), 0);
    assert_int_equal(pfw_segment_read(segment, 0, noise.length, noise.data, &error), PFW_DAMAGED);
    free((void *)snapshot.segments.items);
}

static void scratch_goes_to_a_nameless_file_past_its_memory(void **state)
{
    pfw_transaction *transaction = pfw_transaction_open_scratch(&store, 2 * MEBIBYTE);
    pfw_segment *segment;
    uint64_t position;

    (void)state;
    setenv("TMPDIR", folder, 1); /* which the teardown finds empty */
    for (size_t at = 0; at < 7 * MEBIBYTE; at += MEBIBYTE)
        OK(pfw_transaction_add(transaction, (pfw_bytes){noise.data + at, MEBIBYTE}, &segment,
                               &position, &error));
    OK(pfw_transaction_finish(transaction, &error));
    pfw_transaction_close(transaction);

    assert_int_equal(segment->memory_bytes, 2 * MEBIBYTE);
    assert_holds(segment, 3 * MEBIBYTE, pfw_bytes_after(pfw_buffer_bytes(&noise), 3 * MEBIBYTE));
    assert_holds(segment, 0, pfw_buffer_bytes(&noise));
}

static pfw_status decode_manifest(pfw_bytes text)
{
    pfw_manifest manifest = {0};
    pfw_status status = pfw_manifest_decode(&manifest, text, "folder", &error);

    pfw_manifest_free(&manifest);
    return status;
}

static void every_flip_and_cut_of_a_manifest_is_found(void **state)
{
    pfw_file_label label = {.name = {"00000001-00000002-0000000000000003.seg"},
                            .bytes = 999999999999999};
    pfw_kv_label catalog = {
        {.name = {"00000001-00000002-0000000000000004.mdb"}, .bytes = 5000000001},
        {1, 9, &(pfw_file_range){5000000000, 1}, 1, UINT64_MAX}};
    pfw_manifest manifest = {.segments = {&label, 1, 1}, .tables = {catalog}};
    pfw_buffer text = {0};

    (void)state;
    pfw_manifest_encode(&manifest, &text);
    OK(decode_manifest(pfw_buffer_bytes(&text)));
    for (size_t bit = 0; bit < 8 * text.length; bit++) {
        text.data[bit / 8] ^= (char)(1 << bit % 8);
        assert_int_equal(decode_manifest(pfw_buffer_bytes(&text)), PFW_DAMAGED);
        text.data[bit / 8] ^= (char)(1 << bit % 8);
        assert_int_equal(decode_manifest((pfw_bytes){text.data, bit / 8}), PFW_DAMAGED);
    }

    label.name = (pfw_file_name){"../outside.seg"};
    text.length = 0;
    pfw_manifest_encode(&manifest, &text);
    assert_int_equal(decode_manifest(pfw_buffer_bytes(&text)), PFW_DAMAGED);
    pfw_buffer_free(&text);
}

static void a_matrix_keeps_extremes_and_spends_nothing_on_constants(void **state)
{
    const uint64_t cells[] = {7, INT64_MAX, 1000, 9, 7, (uint64_t)INT64_MIN, 1256, 9};
    pfw_buffer out = {0};
    pfw_matrix matrix;

    (void)state;
    pfw_matrix_put(&out, cells, 2, 4);

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&out));
    pfw_matrix_get(&in, 4, &matrix);
    assert_false(in.failed || in.left);
    assert_int_equal(matrix.row_bytes, 1 + 8 + 2 + 0);
    for (size_t at = 0; at < PFW_COUNT_OF(cells); at++)
        assert_int_equal(pfw_matrix_cell(&matrix, at / 4, at % 4), cells[at]);
    pfw_buffer_free(&out);
}

static void a_catalog_shares_names_and_drops_traces_of_a_lost_segment(void **state)
{
    pfw_segment *first = pfw_segment_new(NULL, &(pfw_file_name){0});
    pfw_segment *last = pfw_segment_new(NULL, &(pfw_file_name){0});
    pfw_segments segments = {(pfw_segment *[]){first, last}, 2, 2};
    char names[] = "\1a\1b\1a\1b";
    pfw_extent extents[] = {{.segment = first, .stretch_end = 5, .names = {names, 4}},
                            {.segment = last, .pid = PFW_NO_BOUNDS, .names = {names + 4, 4}}};
    pfw_indexed_trace traces[] = {
        {.record =
             &(pfw_trace_record){
                 .name = "a", .stamp.size = 5, .extents = extents, .extent_count = 1}},
        {.record =
             &(pfw_trace_record){
                 .name = "b", .failure = "why", .extents = extents + 1, .extent_count = 1}},
    };
    pfw_transaction *transaction = pfw_transaction_open_scratch(&store, MEBIBYTE);
    pfw_snapshot snapshot = {.segments = segments};
    pfw_buffer bytes = {0};
    pfw_catalog catalog = {0};

    (void)state;
    OK(pfw_catalog_write(&(pfw_catalog_source){traces, 2, &segments, .is_whole = true}, transaction,
                         &error));
    OK(pfw_transaction_finish_table(transaction, PFW_KV_CATALOG, &snapshot.tables[PFW_KV_CATALOG],
                                    &error));
    pfw_transaction_close(transaction);
    OK(pfw_catalog_encode_page(traces, 2, &segments, &bytes, &error));

    OK(pfw_catalog_open(&catalog, &snapshot, &error));
    assert_true(catalog.is_whole && catalog.record_count == 2 && !catalog.records[0].failure);
    assert_ptr_equal(catalog.records[0].extents->names.data,
                     catalog.records[1].extents->names.data);
    pfw_catalog_free(&catalog);

    segments.items[0] = NULL;
    OK(pfw_catalog_open(&catalog, &snapshot, &error));
    assert_true(!catalog.is_whole && catalog.record_count == 1);
    assert_string_equal(catalog.records[0].failure, "why");
    assert_int_equal(catalog.records[0].extents->pid.least, INT64_MAX);

    while (bytes.length--)
        assert_int_equal(pfw_catalog_decode_page(pfw_buffer_bytes(&bytes), &segments,
                                                 catalog.records, 2, &catalog.storage, &error),
                         PFW_DAMAGED);
    pfw_catalog_free(&catalog);
    pfw_buffer_free(&bytes);
    pfw_segment_close(first);
    pfw_segment_close(last);
}

static void cancel_on_notice(void *context, const char *line)
{
    (void)line;
    *(bool *)context = true;
}

static bool is_cancelled(void *context)
{
    return *(bool *)context;
}

static void a_run_whose_rebuilding_was_cancelled_still_answers_rightly(void **state)
{
    bool cancels = false;
    pfw_run_options options = {
        .notice = cancel_on_notice, .cancelled = is_cancelled, .context = &cancels};
    pfw_query query = {.fields = "dur"};
    char path[64];
    pfw_table *table;
    pfw_run *run;

    (void)state;
    snprintf(path, sizeof path, "%s/a.pfw", folder);
    FILE *trace = fopen(path, "w");
    fputs("{\"name\":\"a\",\"ts\":1,\"dur\":2}\n", trace);
    fclose(trace);
    OK(pfw_run_open((const char *[]){folder}, 1, &options, &run, &error));

    pfw_snapshot snapshot = load();
    assert_int_equal(truncate(pfw_segment_path(snapshot.segments.items[0]), 0), 0);
    assert_int_equal(pfw_query_collect(run, &query, &table, NULL, &error), PFW_CANCELLED);

    cancels = false;
    OK(pfw_index_clean((const char *[]){folder}, 1, &options, &(uint64_t){0}, &error));
    OK(pfw_query_collect(run, &query, &table, NULL, &error));
    assert_int_equal(table->row_count, 1);
    pfw_table_close(table);
    pfw_run_close(run);
    free((void *)snapshot.segments.items);
    unlink(path);
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(a_segment_of_any_length_reads_back),
        IN_A_FOLDER(a_table_of_any_values_reads_back),
        IN_A_FOLDER(large_values_are_no_part_of_the_tree),
        IN_A_FOLDER(a_table_is_carried_over_by_name_or_copied_if_it_is_gone),
        IN_A_FOLDER(a_table_overwritten_or_cut_while_it_is_open_is_an_error),
        IN_A_FOLDER(a_full_segment_is_followed_by_another),
        IN_A_FOLDER(a_segment_cut_while_it_is_open_is_an_error),
        IN_A_FOLDER(a_run_whose_rebuilding_was_cancelled_still_answers_rightly),
        IN_A_FOLDER(scratch_goes_to_a_nameless_file_past_its_memory),
        cmocka_unit_test(every_flip_and_cut_of_a_manifest_is_found),
        cmocka_unit_test(a_matrix_keeps_extremes_and_spends_nothing_on_constants),
        IN_A_FOLDER(a_catalog_shares_names_and_drops_traces_of_a_lost_segment),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
