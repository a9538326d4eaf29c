/* The decoders of an index give an answer or an error, whatever passes the checksums.
 *
 * An input that starts with a brace is a manifest, less its checksum. Any other is a question's
 * number, then edits to an index that is built at the start: no seed holds the format's bytes. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/hash.h"
#include "index/format/audit.h"
#include "index/format/piece.h"
#include "index/format/text_pages.h"
#include "index/refresh/folders.h"
#include "model/run.h"
#include "pfw/query.h"
#include "scan/scan.h"

enum {
    LINES = 210, /* enough rows a series for value counts */
    LABELS = PFW_PAGE_TEXTS + 8,
    CHUNK_BYTES = 3000, /* few enough lines a chunk for a tree of three levels */
    EDIT_BYTES = 3,     /* two of position, and the new byte */
};

static const struct {
    const char *where;
    pfw_query query;
} QUESTIONS[] = {
    {NULL, {.lines = true}},
    {NULL, {.fields = "start,end,dur,tid,size,file,host,rank,calls,args.step"}},
    {NULL, {.group_by = "name,rank", .aggregates = "count,mean:dur,stddev:dur,sum:size,max:end"}},
    {NULL, {.group_by = "file,tid", .aggregates = "p50:dur,busy,distinct:size"}},
    {NULL, {.group_by = "name", .aggregates = "p99:dur", .approximate = true}},
    {NULL, {.bucket_ns = 20000}},
    {NULL, {.sort = "-dur", .limited = true, .limit = 3, .lines = true}},
    {"args.step == 77 or file ~ one", {.lines = true}},
    {"name == read and start > 40us and dur < 9us and size > 3", {.aggregates = "count"}},
    {NULL, {.fields = "name,args.mix,args.mode,args.label,args.list"}},
    {NULL, {.group_by = "args.mode", .aggregates = "count"}},
    {NULL, {.group_by = "file", .aggregates = "count"}},
    {"dur > 3us", {.aggregates = "p50:dur"}},
    {"args.label == l1030 or args.mix > 7.25 or args.mode ~ b or args.mix ~ 9",
     {.fields = "tid,args.label"}},
    {"args.mix < args.step", {.group_by = "args.mix", .aggregates = "sum:args.mix"}},
    {NULL, {.fields = "args.mix,file", .sort = "args.label,-args.mix"}},
};

static char folder[] = "/tmp/pfw-index-XXXXXX";
static char trace_path[sizeof folder + sizeof "/a.pfw.gz"];
static pfw_run *run;
static pfw_buffer original; /* the segment, then the catalog's page and its root */
static size_t part_ends[3];
static const pfw_kv *original_catalog;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__typeof__(pfw_piece_check) __wrap_pfw_piece_check;
__typeof__(pfw_index_recover) __wrap_pfw_index_recover;

pfw_status __wrap_pfw_piece_check(const pfw_extent *extent, pfw_piece piece, const char *data,
                                  pfw_error *error)
{
    (void)extent, (void)piece, (void)data, (void)error;
    return PFW_OK;
}

pfw_status __wrap_pfw_index_recover(pfw_index *index, pfw_status cause, pfw_error *error)
{
    (void)index, (void)error;
    return cause;
}

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* Its arguments take each form of column: mixed, scaled, counted texts, and left to the trace. */
static void write_line(gzFile trace, int number)
{
    static const char *const MIXED[] = {"7", "2.5", "\"word\"", "null", "1e30"};
    static const char *const SHAPES[] = {
        "\"name\":\"read\",\"args\":{\"fhash\":\"f\",\"ret\":%d,\"mix\":%s,\"list\":[]}}\n",
        "\"name\":\"open\",\"args\":{\"step\":%d,\"mix\":%s,\"fname\":\"/%c\",\"mode\":\"%c\",}}\n",
        "\"name\":\"read\",\"ph\":\"C\",\"args\":{\"dft_cnt\":3,\"dur_sum\":%d,\"ret\":4}}\n",
        "\"name\":\"FH\",\"ph\":\"M\",\"args\":{\"name\":\"/one%d\",\"value\":\"f\"}}\n",
        "\"name\":\"PR\",\"ph\":\"M\",\"args\":{\"name\":\"rank\",\"value\":%d}}\n",
    };

    gzprintf(trace, "{\"cat\":\"POSIX\",\"pid\":1,\"tid\":%d,\"ts\":%d,\"dur\":%d,", number % 3,
             number * number, number % 3 ? number % 13 : number * 7);
    gzprintf(trace, SHAPES[number % (number < 10 ? 5 : 3)], number, MIXED[number % 5],
             'a' + number % 4, 'a' + number % 2);
    if (number % 16 == 0)
        gzflush(trace, Z_BLOCK);
}

static void remove_folder(void)
{
    pfw_error error;

    pfw_run_close(run);
    require(pfw_index_clean((const char *[]){folder}, 1, &(pfw_run_options){0}, &(uint64_t){0},
                            &error) == PFW_OK);
    unlink(trace_path);
    rmdir(folder);
}

static pfw_folder_index *folder_index(void)
{
    return &run->index.folders->indexes[0];
}

static void build_original(void)
{
    pfw_run_options options = {.threads = 1, .chunk_bytes = CHUNK_BYTES, .must_store = true};
    pfw_error error;

    require(mkdtemp(folder));
    snprintf(trace_path, sizeof trace_path, "%s/a.pfw.gz", folder);
    gzFile trace = gzopen(trace_path, "wb");
    for (int number = 0; number < LINES; number++)
        write_line(trace, number);
    /* Two pages of texts, and times that are packed as a list. */
    for (int number = 0; number < LABELS; number++)
        gzprintf(trace, "{\"name\":\"a\",\"ts\":%d,\"args\":{\"label\":\"l%d\"}}\n",
                 number % 2 * 9001 + number % 3, number);
    require(gzclose(trace) == Z_OK);
    require(pfw_run_open((const char *[]){folder}, 1, &options, &run, &error) == PFW_OK);
    require(run->index.facts.chunks > PFW_GROUP_CHUNKS);
    atexit(remove_folder);

    const pfw_segment *segment =
        pfw_folder_index_current(folder_index())->snapshot.segments.items[0];
    size_t length = pfw_segment_length(segment);
    require(pfw_buffer_room(&original, length) &&
            pfw_segment_read(segment, 0, length, original.data, &error) == PFW_OK);
    original.length = part_ends[0] = length;

    pfw_arena storage = {0};
    original_catalog = pfw_folder_index_current(folder_index())->snapshot.tables[PFW_KV_CATALOG];
    for (size_t at = 0; at < 2; at++) {
        pfw_bytes value;

        require(pfw_kv_read(original_catalog, at, &storage, &value, &error) == PFW_OK);
        pfw_buffer_add(&original, value);
        part_ends[at + 1] = original.length;
    }
    require(!original.failed && original.length <= UINT16_MAX);
    pfw_arena_free(&storage);
}

static void decode_manifest(pfw_bytes unclosed)
{
    pfw_buffer text = {0};
    pfw_manifest manifest = {0};
    pfw_error error;

    pfw_buffer_add(&text, unclosed);
    pfw_buffer_format(&text, ",\"checksum\":\"%016" PRIx64 "\"}\n", pfw_hash(unclosed, 0));

    pfw_status status = pfw_manifest_decode(&manifest, pfw_buffer_bytes(&text), "index", &error);
    require(status == PFW_OK || status == PFW_DAMAGED);
    pfw_manifest_free(&manifest);
    pfw_buffer_free(&text);
}

static void ask(size_t number)
{
    pfw_query query = QUESTIONS[number].query;
    pfw_selection *selection;
    pfw_table *table = NULL;
    pfw_error error;

    require(pfw_selection_open(&selection, &error) == PFW_OK);
    if (QUESTIONS[number].where)
        require(pfw_selection_add(selection, "where", QUESTIONS[number].where, &error) == PFW_OK);
    query.selection = selection;

    require(pfw_run_recover(run, PFW_OK, &error) == PFW_OK); /* forgets the names */
    /* An edited name may be that of a folder, so even PFW_SYSTEM is a right answer. */
    require(pfw_query_collect(run, &query, &table, NULL, &error) != PFW_USAGE);
    pfw_table_close(table);
    pfw_selection_close(selection);
}

static void use_loaded(pfw_loaded_index *loaded, size_t question)
{
    pfw_error error;

    for (size_t trace = 0; trace < loaded->catalog.record_count; trace++) {
        const pfw_trace_record *record = &loaded->catalog.records[trace];

        for (size_t at = 0; at < record->extent_count; at++) {
            pfw_status status =
                pfw_extent_audit(&record->extents[at], false, &(pfw_index_state){0}, &error);

            require(status == PFW_OK || status == PFW_DAMAGED);
        }
    }
    folder_index()->trusted = loaded;
    require(pfw_index_summarize(&run->index, &error) == PFW_OK);
    ask(question % PFW_COUNT_OF(QUESTIONS));
}

static void use_stream(pfw_bytes stream, size_t question)
{
    pfw_store store = pfw_store_of(folder, NULL);
    pfw_transaction *transaction = pfw_transaction_open_scratch(&store, stream.length);
    pfw_loaded_index loaded = {0};
    pfw_segment *segment;
    pfw_error error;

    require(pfw_transaction_add(transaction, (pfw_bytes){stream.data, part_ends[0]}, &segment,
                                &(uint64_t){0}, &error) == PFW_OK &&
            pfw_transaction_finish(transaction, &error) == PFW_OK);
    for (size_t at = 0; at < 2; at++) {
        pfw_bytes value = {stream.data + part_ends[at], part_ends[at + 1] - part_ends[at]};

        require(pfw_transaction_put(transaction, PFW_KV_CATALOG, pfw_kv_key(original_catalog, at),
                                    value, &error) == PFW_OK);
    }
    require(pfw_transaction_finish_table(transaction, PFW_KV_CATALOG,
                                         &loaded.snapshot.tables[PFW_KV_CATALOG],
                                         &error) == PFW_OK);
    loaded.snapshot.segments = (pfw_segments){&segment, 1, 1};
    if (pfw_catalog_open(&loaded.catalog, &loaded.snapshot, &error) == PFW_OK)
        use_loaded(&loaded, question);

    pfw_catalog_free(&loaded.catalog);
    pfw_transaction_close(transaction);
    pfw_store_close(&store);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!run)
        build_original();
    if (size == 0 || data[0] == '{') {
        decode_manifest((pfw_bytes){(const char *)data, size});
        return 0;
    }

    char *stream = malloc(original.length);
    require(stream);
    memcpy(stream, original.data, original.length);
    /* Counted from the end, where the catalog and the head are. */
    for (size_t at = 1; at + EDIT_BYTES <= size; at += EDIT_BYTES)
        stream[original.length - 1 - (data[at] << 8 | data[at + 1]) % original.length] =
            (char)data[at + 2];

    use_stream((pfw_bytes){stream, original.length}, data[0]);
    free(stream);
    return 0;
}
