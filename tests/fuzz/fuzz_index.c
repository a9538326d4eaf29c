/* The decoders of an index give an answer or an error, whatever passes the checksums.
 *
 * An input that starts with a brace is a manifest, less its checksum. Any other is a question's
 * number, then edits to an index that is built at the start, so no seed holds the format's bytes.
 * An edit names the nth distinct thing that the question reads: a piece of an extent, or a value of
 * the catalog, of the paths or of a derived set. So few edits fall on bytes that nobody decodes. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/hash.h"
#include "index/format/audit.h"
#include "index/format/text_pages.h"
#include "index/refresh/folders.h"
#include "model/run.h"
#include "pfw/query.h"
#include "store/set_file.h"

enum {
    LINES = 210,                /* enough rows a series for value counts */
    FILES = PFW_PAGE_TEXTS + 8, /* two pages of texts, and several blocks of paths */
    CHUNK_BYTES = 8000,         /* few enough lines a chunk for a tree of three levels */
    EDIT_BYTES = 4,             /* the number of a read, two of position, and the new byte */
    SHIFTS_HOST = 0x80,         /* a bit of the question's number */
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
    {NULL, {.group_by = "file", .aggregates = "sum:dur,max:dur,sum:size"}},
    {"file ~ '^/data/10' or file == /late", {.fields = "file,program", .sort = "file"}},
    {"file == /one0", {.aggregates = "count"}},
    {NULL, {.fields = "self,depth,parent,operator"}},
    {"depth > 0 and parent == step", {.group_by = "parent", .aggregates = "sum:self"}},
    {NULL, {.group_by = "stack", .aggregates = "count"}},
    {"has(offset)", {.fields = "offset,access"}},
    {"name == read", {.fields = "parent.dur,context.step"}},
};

static char folder[] = "/tmp/pfw-index-XXXXXX";
static const char *const PATHS[] = {folder};
static const char *const TRACES[] = {"a.pfw.gz", "b.pfw.gz"};
static bool is_built;
static pfw_bytes edits;
static pfw_dictionary reads; /* the hash of each distinct one so far */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__typeof__(pfw_piece_check) __wrap_pfw_piece_check;
__typeof__(pfw_kv_read) __wrap_pfw_kv_read, __real_pfw_kv_read;
__typeof__(pfw_kv_get) __wrap_pfw_kv_get, __real_pfw_kv_get;
__typeof__(pfw_set_file_get) __wrap_pfw_set_file_get, __real_pfw_set_file_get;
__typeof__(pfw_folder_index_update) __wrap_pfw_folder_index_update, __real_pfw_folder_index_update;
__typeof__(pfw_index_recover) __wrap_pfw_index_recover;

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* Bytes that are read twice get the same edits, as they would from a file. */
static void edit(pfw_bytes bytes, uint64_t hash)
{
    if (!edits.length || !bytes.length)
        return;

    uint8_t number = (uint8_t)pfw_dictionary_add(&reads, PFW_BYTES_OF_VALUE(hash));

    for (size_t at = 0; at + EDIT_BYTES <= edits.length; at += EDIT_BYTES) {
        const uint8_t *next = (const uint8_t *)edits.data + at;

        if (next[0] == number)
            ((char *)bytes.data)[(size_t)(next[1] << 8 | next[2]) % bytes.length] = (char)next[3];
    }
}

static pfw_status edit_value(pfw_status status, const pfw_bytes *value)
{
    if (status == PFW_OK)
        edit(*value, pfw_hash(*value, 0));
    return status;
}

pfw_status __wrap_pfw_piece_check(const pfw_extent *extent, pfw_piece piece, const char *data,
                                  pfw_error *error)
{
    (void)extent, (void)error;
    edit((pfw_bytes){data, piece.length}, piece.hash);
    return PFW_OK;
}

pfw_status __wrap_pfw_kv_read(const pfw_kv *table, size_t number, pfw_arena *storage,
                              pfw_bytes *value, pfw_error *error)
{
    return edit_value(__real_pfw_kv_read(table, number, storage, value, error), value);
}

pfw_status __wrap_pfw_kv_get(const pfw_kv *table, pfw_bytes key, pfw_arena *storage,
                             pfw_bytes *value, pfw_error *error)
{
    return edit_value(__real_pfw_kv_get(table, key, storage, value, error), value);
}

pfw_status __wrap_pfw_set_file_get(const pfw_set_file *file, uint64_t key, pfw_buffer *value,
                                   pfw_error *error)
{
    PFW_TRY(__real_pfw_set_file_get(file, key, value, error));
    return edit_value(PFW_OK, &(pfw_bytes){value->data, value->length});
}

/* These two keep damage from being mended, so the stored index stays as it was built. */
pfw_status __wrap_pfw_folder_index_update(pfw_folder_index *folder_index,
                                          pfw_build_progress *progress, uint64_t scratch_bytes,
                                          pfw_error *error)
{
    return is_built ? pfw_fail(error, PFW_DAMAGED, "the catalog is damaged")
                    : __real_pfw_folder_index_update(folder_index, progress, scratch_bytes, error);
}

pfw_status __wrap_pfw_index_recover(pfw_index *index, pfw_status cause, pfw_error *error)
{
    (void)index, (void)error;
    return cause;
}

/* Its arguments take each form of column: mixed, scaled, counted texts, and left to the trace. */
static void write_call(gzFile trace, int number)
{
    static const char *const MIXED[] = {"7", "2.5", "\"word\"", "null", "1e30"};
    const char *mixed = MIXED[number % 5];

    gzprintf(trace, "{\"cat\":\"POSIX\",\"pid\":1,\"tid\":%d,\"ts\":%d,\"dur\":%d,", number % 2,
             number * number, number % 3 ? number % 13 : number * 7);
    if (number % 3 == 0)
        gzprintf(trace,
                 "\"name\":\"read\",\"args\":{\"fname\":\"/one%d\",\"ret\":%d,\"mix\":%s,"
                 "\"list\":[]}}\n",
                 number % 2, number, mixed);
    else if (number % 3 == 1)
        gzprintf(trace, "\"name\":\"stat\",\"args\":{\"step\":%d,\"mix\":%s,\"mode\":\"%c\",}}\n",
                 number, mixed, 'a' + number % 2);
    else
        gzprintf(trace,
                 "\"name\":\"write\",\"pid\":3,\"ph\":\"C\",\"args\":{\"dft_cnt\":3,"
                 "\"dur_sum\":%d,\"ret\":4}}\n",
                 number);
}

static void write_metadata(gzFile trace, const char *record, const char *name, const char *value)
{
    gzprintf(trace,
             "{\"name\":\"%s\",\"ph\":\"M\",\"pid\":1,\"args\":{\"name\":\"%s\","
             "\"value\":\"%s\"}}\n",
             record, name, value);
}

/* The times are packed as a list, and the hashes are so long that their table is read in part. */
static void write_file(gzFile trace, int number)
{
    char path[32];
    char hash[40];

    snprintf(path, sizeof path, "/data/%d.%x", number, (unsigned)pfw_hash_integer(number, 0));
    snprintf(hash, sizeof hash, "%016" PRIx64 "%016" PRIx64, pfw_hash_integer(number, 1),
             pfw_hash_integer(number, 2));
    write_metadata(trace, "FH", path, hash);
    gzprintf(trace, "{\"name\":\"a\",\"ts\":%d,\"args\":{\"label\":\"l%d\",\"fhash\":\"%s\"}}\n",
             number % 2 * 9001 + number % 3, number, hash);
}

static void write_parent(gzFile trace)
{
    write_metadata(trace, "HH", "node", "h");
    write_metadata(trace, "PR", "rank", "1");
    write_metadata(trace, "SH", "python", "0123456789abcdef");
    gzputs(trace, "{\"name\":\"start\",\"cat\":\"dftracer\",\"pid\":1,\"ts\":0,"
                  "\"args\":{\"exec_hash\":\"0123456789abcdef\"}}\n"
                  "{\"name\":\"open\",\"cat\":\"POSIX\",\"pid\":1,\"tid\":0,\"ts\":0,\"dur\":0,"
                  "\"args\":{\"fname\":\"/one0\",\"flags\":0,\"ret\":3}}\n"
                  "{\"name\":\"step\",\"pid\":1,\"tid\":0,\"ts\":90,\"dur\":9000,"
                  "\"args\":{\"step\":1}}\n");
    for (int number = 0; number < LINES; number++)
        write_call(trace, number);
    for (int number = 0; number < FILES; number++) {
        write_file(trace, number);
        if (number % 16 == 0)
            gzflush(trace, Z_BLOCK);
    }
}

/* It comes later, so its paths are a delta. One of its hashes has two names, and one has none. */
static void write_child(gzFile trace)
{
    write_metadata(trace, "FH", "/late", "f");
    write_metadata(trace, "FH", "/later", "f");
    gzputs(trace, "{\"name\":\"start\",\"cat\":\"dftracer\",\"pid\":2,\"ts\":5,"
                  "\"args\":{\"ppid\":1,\"hhash\":\"h\"}}\n"
                  "{\"name\":\"read\",\"pid\":2,\"ts\":6,\"dur\":1,\"args\":{\"fhash\":\"f\"}}\n"
                  "{\"name\":\"read\",\"pid\":2,\"ts\":8,\"dur\":2,\"args\":{\"fhash\":\"g\"}}\n");
}

static pfw_status ask(pfw_run *run, size_t number)
{
    pfw_query query = QUESTIONS[number].query;
    pfw_selection *selection;
    pfw_table *table = NULL;
    pfw_error error;

    require(pfw_selection_open(&selection, &error) == PFW_OK);
    if (QUESTIONS[number].where)
        require(pfw_selection_add(selection, "where", QUESTIONS[number].where, &error) == PFW_OK);
    query.selection = selection;

    pfw_status status = pfw_query_collect(run, &query, &table, NULL, &error);

    pfw_table_close(table);
    pfw_selection_close(selection);
    return status;
}

static void audit(const pfw_run *run)
{
    pfw_error error;

    for (size_t trace = 0; trace < run->index.traces.count; trace++) {
        const pfw_trace_record *record = pfw_run_record(run, trace);

        for (size_t at = 0; at < record->extent_count; at++) {
            pfw_status status =
                pfw_extent_audit(&record->extents[at], false, &(pfw_index_state){0}, &error);

            require(status == PFW_OK || status == PFW_DAMAGED);
        }
    }
}

static void remove_folder(void)
{
    pfw_error error;

    edits.length = 0;
    require(pfw_index_clean(PATHS, 1, &(pfw_run_options){0}, &(uint64_t){0}, &error) == PFW_OK);
    for (size_t at = 0; at < PFW_COUNT_OF(TRACES); at++)
        unlink(pfw_path_join(folder, TRACES[at]).text);
    rmdir(folder);
}

static pfw_run *add_trace(const char *name, void (*write_lines)(gzFile))
{
    pfw_run_options options = {.threads = 1, .chunk_bytes = CHUNK_BYTES, .must_store = true};
    gzFile trace = gzopen(pfw_path_join(folder, name).text, "wb");
    pfw_run *run;
    pfw_error error;

    write_lines(trace);
    require(gzclose(trace) == Z_OK);
    require(pfw_run_open(PATHS, 1, &options, &run, &error) == PFW_OK);
    return run;
}

static void build_index(void)
{
    require(mkdtemp(folder));
    atexit(remove_folder);
    pfw_run_close(add_trace(TRACES[0], write_parent));

    pfw_run *run = add_trace(TRACES[1], write_child);

    /* The questions leave their derived sets in the index. */
    for (size_t number = 0; number < PFW_COUNT_OF(QUESTIONS); number++)
        require(ask(run, number) == PFW_OK);
    require(pfw_run_record(run, 0)->extents->chunks > PFW_GROUP_CHUNKS);
    require(run->paths->tables[PFW_PATHS_BASE].block_count > 1);
    require(run->paths->tables[PFW_PATHS_DELTA].root.path_count);
    pfw_run_close(run);
    is_built = true;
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

/* The number past the last question's stands for an audit. */
static void use_index(uint8_t choice)
{
    pfw_run_options options = {
        .threads = 1, .no_refresh = true, .shifts = choice & SHIFTS_HOST ? "node=1ms" : NULL};
    size_t number = (size_t)(choice & ~SHIFTS_HOST) % (PFW_COUNT_OF(QUESTIONS) + 1);
    pfw_run *run;
    pfw_error error;

    if (pfw_run_open(PATHS, 1, &options, &run, &error) != PFW_OK) {
        require(edits.length);
        return;
    }

    /* An edited name may be that of a folder, so even PFW_SYSTEM is a right answer. */
    if (number < PFW_COUNT_OF(QUESTIONS))
        require(ask(run, number) != PFW_USAGE);
    else
        audit(run);
    pfw_run_close(run);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pfw_bytes input = {(const char *)data, size};

    if (!is_built)
        build_index();
    if (size == 0 || data[0] == '{') {
        decode_manifest(input);
        return 0;
    }

    edits = pfw_bytes_after(input, 1);
    use_index(data[0]);
    pfw_dictionary_free(&reads);
    reads = (pfw_dictionary){0};
    return 0;
}
