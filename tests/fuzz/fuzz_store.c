/* The store's decoders give an answer or an error, whatever passes the checksums.
 *
 * An input's first byte chooses a file or a message, which is written by the store's own code. The
 * rest are edits to it, so no seed holds the format's bytes. Every hash is 0 here, so every
 * checksum matches. LMDB trusts its pages, which is why a table's own bytes are not edited, but
 * only what the manifest says of them. */
#include <fcntl.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"
#include "store/conversions.h"
#include "store/sets.h"
#include "store/transaction.h"

enum {
    EDIT_BYTES = 3, /* two of position, and the new byte */
    SET_KEYS = 70,  /* two pages */
    LARGE_VALUE_BYTES = 5000,
    MOST_TABLE_VALUES = 3,
};

typedef enum {
    MANIFEST,
    SET,
    RECORD,
    REQUEST,
    SUBJECT_COUNT
} subject;

static char folder[] = "/tmp/pfw-store-XXXXXX";
static pfw_buffer originals[SUBJECT_COUNT];
static pfw_file_name set_name;
static pfw_error error;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__typeof__(pfw_hash) __wrap_pfw_hash;

uint64_t __wrap_pfw_hash(pfw_bytes bytes, uint64_t seed)
{
    (void)bytes, (void)seed;
    return 0;
}

static void require(bool holds)
{
    if (!holds)
        abort();
}

static int open_in_index(const char *name, int flags)
{
    pfw_path index = pfw_path_join(folder, PFW_INDEX_FOLDER);
    int descriptor = open(pfw_path_join(index.text, name).text, flags | O_CREAT, S_IRWXU);

    require(descriptor >= 0);
    return descriptor;
}

static void load_file(const char *name, pfw_buffer *into)
{
    int descriptor = open_in_index(name, O_RDONLY);

    require(pfw_buffer_room(into, UINT16_MAX));
    into->length = (size_t)pfw_read_at(descriptor, into->data, UINT16_MAX, 0);
    close(descriptor);
}

static void save_file(const char *name, pfw_bytes bytes)
{
    int descriptor = open_in_index(name, O_WRONLY);

    require(pfw_write_all(descriptor, bytes) && ftruncate(descriptor, (off_t)bytes.length) == 0);
    close(descriptor);
}

static void write_index(void)
{
    static const char large[LARGE_VALUE_BYTES];
    pfw_store store = pfw_store_of(folder, NULL);
    pfw_transaction *transaction = pfw_transaction_open(&store, PFW_LOCATION_BESIDE, UINT64_MAX);
    pfw_snapshot snapshot = {0};

    require(pfw_transaction_add(transaction, PFW_LITERAL("extent"), &(pfw_segment *){0},
                                &(uint64_t){0}, &error) == PFW_OK);
    for (pfw_kv_id id = 0; id < PFW_KV_COUNT; id++) {
        require(pfw_transaction_put(transaction, id, PFW_LITERAL("a"),
                                    (pfw_bytes){large, id * sizeof large / 2}, &error) == PFW_OK);
        require(pfw_transaction_put(transaction, id, PFW_LITERAL("b"), PFW_LITERAL("small"),
                                    &error) == PFW_OK);
    }
    require(pfw_transaction_publish(transaction, &(pfw_segments){0}, (pfw_readers){0}, &snapshot,
                                    &error) == PFW_OK);
    pfw_transaction_close(transaction);
    free((void *)snapshot.segments.items);
    pfw_store_close(&store);
    load_file(PFW_MANIFEST_NAME, &originals[MANIFEST]);
}

static void write_set(void)
{
    set_name = pfw_set_file_name(0, "nesting");

    pfw_set_file *file =
        pfw_set_file_create(folder, set_name.text, open_in_index(set_name.text, O_RDWR));
    for (uint64_t key = 0; key < SET_KEYS; key++)
        require(pfw_set_file_put(file, key, PFW_LITERAL("value"), &error) == PFW_OK);
    require(pfw_set_file_finish(file, &error) == PFW_OK);
    pfw_set_file_close(file);
    load_file(set_name.text, &originals[SET]);
}

static void remove_folder(void)
{
    pfw_remove_tree(folder);
}

static void write_originals(void)
{
    pfw_conversion list[] = {{.name = "a.json"}, {.name = "b.prv", .failure = "is cut"}};
    const char *names[] = {"a.json", "b.prv"};

    require(mkdtemp(folder));
    atexit(remove_folder);
    write_index();
    write_set();
    pfw_conversions_put(&originals[RECORD],
                        &(pfw_conversions){.list = {list, .count = PFW_COUNT_OF(list)}});
    pfw_conversion_request_put(
        &originals[REQUEST],
        &(pfw_conversion_request){.trace_folder = "run",
                                  .location = "index",
                                  .names = {names, .count = PFW_COUNT_OF(names)}});
}

static void read_table(const pfw_kv *table)
{
    pfw_arena storage = {0};
    pfw_bytes value;

    if (!table || pfw_kv_open(table, &error) != PFW_OK)
        return;
    for (size_t number = 0; number < MOST_TABLE_VALUES; number++) {
        pfw_status status = pfw_kv_read(table, number, &storage, &value, &error);

        require(status == PFW_OK || status == PFW_DAMAGED);
    }
    pfw_arena_free(&storage);
}

static void read_manifest(pfw_bytes bytes)
{
    pfw_store store = pfw_store_of(folder, NULL);
    pfw_snapshot snapshot = {0};

    save_file(PFW_MANIFEST_NAME, bytes);

    pfw_status status = pfw_store_load(&store, PFW_LOCATION_BESIDE, &snapshot, &error);
    require(status == PFW_OK || status == PFW_DAMAGED || status == PFW_END);
    for (pfw_kv_id id = 0; id < PFW_KV_COUNT; id++)
        read_table(snapshot.tables[id]);
    free((void *)snapshot.segments.items);
    pfw_store_close(&store);
}

static void read_set(pfw_bytes bytes)
{
    pfw_store store = pfw_store_of(folder, NULL);
    pfw_buffer value = {0};
    pfw_set_file *file;

    save_file(set_name.text, bytes);

    pfw_status status = pfw_store_open_set(&store, PFW_LOCATION_BESIDE, &set_name, &file, &error);
    for (uint64_t key = 0; key <= SET_KEYS && status == PFW_OK; key += SET_KEYS / 2 - 1)
        status = pfw_set_file_get(file, key, &value, &error);
    if (status == PFW_OK)
        status = pfw_set_file_audit(file, &error);
    require(status == PFW_OK || status == PFW_DAMAGED);
    pfw_buffer_free(&value);
    pfw_set_file_close(file);
    pfw_store_close(&store);
}

/* These two write what they have read, and so follow each of its texts to its end. */
static void read_record(pfw_bytes bytes)
{
    pfw_wire in = pfw_wire_over(bytes);
    pfw_conversions conversions = {0};

    if (pfw_conversions_get(&in, &conversions))
        pfw_conversions_put(&conversions.bytes, &conversions);
    pfw_conversions_free(&conversions);
}

static void read_request(pfw_bytes bytes)
{
    pfw_wire in = pfw_wire_over(bytes);
    pfw_conversion_request request = {0};
    pfw_buffer again = {0};

    if (pfw_conversion_request_get(&in, &request))
        pfw_conversion_request_put(&again, &request);
    pfw_buffer_free(&again);
    free((void *)request.names.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const READERS[SUBJECT_COUNT])(pfw_bytes) = {read_manifest, read_set, read_record,
                                                              read_request};

    if (!originals[MANIFEST].length)
        write_originals();
    if (size == 0)
        return 0;

    /* The byte's other bits say how much is cut off the end. */
    const pfw_buffer *original = &originals[data[0] % SUBJECT_COUNT];
    size_t length =
        original->length - PFW_MIN(original->length - 1, (size_t)data[0] / SUBJECT_COUNT);
    char *edited = malloc(length);

    require(edited);
    memcpy(edited, original->data, length);
    for (size_t at = 1; at + EDIT_BYTES <= size; at += EDIT_BYTES)
        edited[length - 1 - (size_t)(data[at] << 8 | data[at + 1]) % length] = (char)data[at + 2];
    READERS[data[0] % SUBJECT_COUNT]((pfw_bytes){edited, length});
    free(edited);
    return 0;
}
