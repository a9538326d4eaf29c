#include "store/manifest.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/c_locale.h"
#include "base/hash.h"
#include "base/io.h"

/* The checksum is the last member, and covers every byte before its comma. */
#define TRAILER_FORMAT ",\"checksum\":\"%016" PRIx64 "\"}\n"

/* cJSON keeps numbers as doubles, and prints those below this in full. */
#define NUMBER_LIMIT 1e15

enum {
    HASH_DIGITS = 16,
    TRAILER_BYTES = sizeof ",\"checksum\":\"\"}\n" - 1 + HASH_DIGITS,
    MOST_MANIFEST_BYTES = 16 << 20,
};

static const char *const TABLE_NAMES[PFW_KV_COUNT] = {
    [PFW_KV_CATALOG] = "catalog", [PFW_KV_PATHS] = "paths", [PFW_KV_PATH_DELTA] = "path_delta"};

void pfw_manifest_free(pfw_manifest *manifest)
{
    free(manifest->segments.items);
    pfw_arena_free(&manifest->storage);
    *manifest = (pfw_manifest){0};
}

bool pfw_manifest_names(const pfw_manifest *manifest, const char *file_name)
{
    uint64_t fingerprint;

    if (pfw_file_is_set(file_name, &fingerprint))
        return fingerprint == manifest->fingerprint;
    for (size_t at = 0; at < manifest->segments.count; at++) {
        if (strcmp(manifest->segments.items[at].name.text, file_name) == 0)
            return true;
    }
    for (pfw_kv_id id = 0; id < PFW_KV_COUNT; id++) {
        if (strcmp(manifest->tables[id].file.name.text, file_name) == 0)
            return true;
    }
    return false;
}

static bool add_number(cJSON *object, const char *key, uint64_t value)
{
    return cJSON_AddNumberToObject(object, key, (double)value);
}

static bool add_hash(cJSON *object, const char *key, uint64_t hash)
{
    char text[HASH_DIGITS + 1];

    snprintf(text, sizeof text, "%016" PRIx64, hash);
    return cJSON_AddStringToObject(object, key, text);
}

static cJSON *append_object(cJSON *array)
{
    cJSON *object = array ? cJSON_CreateObject() : NULL;

    cJSON_AddItemToArray(array, object);
    return object;
}

static bool add_file(cJSON *object, const pfw_file_label *label)
{
    return cJSON_AddStringToObject(object, "name", label->name.text) &&
           cJSON_AddBoolToObject(object, "borrowed", label->is_borrowed) &&
           add_number(object, "bytes", label->bytes);
}

static bool add_table(cJSON *object, const pfw_kv_label *label)
{
    const pfw_kv_layout *layout = &label->layout;
    bool added = add_file(object, &label->file) && add_number(object, "count", layout->count) &&
                 add_number(object, "last_value", layout->last_value) &&
                 add_hash(object, "tree_hash", layout->tree_hash);
    cJSON *tree = cJSON_AddArrayToObject(object, "tree");

    for (size_t at = 0; added && at < layout->tree_count; at++) {
        cJSON *range = append_object(tree);

        added = add_number(range, "offset", layout->tree[at].offset) &&
                add_number(range, "length", layout->tree[at].length);
    }
    return added && tree;
}

static bool add_members(cJSON *root, const pfw_manifest *manifest)
{
    bool added = cJSON_AddStringToObject(root, "format", "pfw-index") &&
                 add_number(root, "version", PFW_FORMAT_VERSION) &&
                 add_hash(root, "fingerprint", manifest->fingerprint);
    cJSON *segments = cJSON_AddArrayToObject(root, "segments");
    cJSON *tables = cJSON_AddObjectToObject(root, "tables");

    for (size_t at = 0; added && at < manifest->segments.count; at++)
        added = add_file(append_object(segments), &manifest->segments.items[at]);
    for (pfw_kv_id id = 0; added && id < PFW_KV_COUNT; id++) {
        if (manifest->tables[id].layout.count)
            added =
                add_table(cJSON_AddObjectToObject(tables, TABLE_NAMES[id]), &manifest->tables[id]);
    }
    return added && segments && tables;
}

void pfw_manifest_encode(const pfw_manifest *manifest, pfw_buffer *out)
{
    cJSON *root = cJSON_CreateObject();
    locale_t before = pfw_use_c_locale();
    char *text = add_members(root, manifest) ? cJSON_PrintUnformatted(root) : NULL;

    uselocale(before);
    if (text) {
        pfw_bytes unclosed = {text, strlen(text) - 1};

        pfw_buffer_add(out, unclosed);
        pfw_buffer_format(out, TRAILER_FORMAT, pfw_hash(unclosed, 0));
    } else {
        out->failed = true;
    }
    cJSON_free(text);
    cJSON_Delete(root);
}

static bool get_number(const cJSON *object, const char *key, uint64_t *value)
{
    double number = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(object, key));

    if (!(number >= 0 && number < NUMBER_LIMIT))
        return false;
    *value = (uint64_t)number;
    return true;
}

static bool get_hash(const cJSON *object, const char *key, uint64_t *hash)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));

    if (!text || strlen(text) != HASH_DIGITS)
        return false;
    *hash = strtoull(text, NULL, 16);
    return true;
}

static bool get_name(const cJSON *object, const char *ending, pfw_file_name *name)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, "name"));

    if (!text || !pfw_file_name_is_valid(text, ending))
        return false;
    memcpy(name->text, text, strlen(text) + 1);
    return true;
}

static bool get_file(const cJSON *object, const char *ending, pfw_file_label *label)
{
    label->is_borrowed = cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(object, "borrowed"));
    return get_name(object, ending, &label->name) && get_number(object, "bytes", &label->bytes);
}

static pfw_status get_table(const cJSON *object, pfw_kv_label *label, pfw_arena *storage)
{
    const cJSON *tree = cJSON_GetObjectItemCaseSensitive(object, "tree");
    pfw_kv_layout *layout = &label->layout;

    if (!get_file(object, PFW_KV_ENDING, &label->file) || !cJSON_IsArray(tree) || !tree->child ||
        !get_number(object, "count", &layout->count) || !layout->count ||
        !get_number(object, "last_value", &layout->last_value) ||
        !get_hash(object, "tree_hash", &layout->tree_hash))
        return PFW_DAMAGED;

    layout->tree = pfw_arena_array(storage, (size_t)cJSON_GetArraySize(tree), sizeof *layout->tree);
    if (!layout->tree)
        return PFW_NO_MEMORY;
    for (const cJSON *item = tree->child; item; item = item->next) {
        pfw_file_range *range = &layout->tree[layout->tree_count++];

        if (!get_number(item, "offset", &range->offset) ||
            !get_number(item, "length", &range->length) ||
            range->offset + range->length > label->file.bytes)
            return PFW_DAMAGED;
    }
    return PFW_OK;
}

static pfw_status get_members(const cJSON *root, pfw_manifest *manifest)
{
    const cJSON *segments = cJSON_GetObjectItemCaseSensitive(root, "segments");
    const cJSON *tables = cJSON_GetObjectItemCaseSensitive(root, "tables");

    if (!cJSON_IsArray(segments) || !cJSON_IsObject(tables) ||
        !get_hash(root, "fingerprint", &manifest->fingerprint))
        return PFW_DAMAGED;
    for (const cJSON *item = segments->child; item; item = item->next) {
        pfw_file_label label = {0};

        if (!get_file(item, PFW_SEGMENT_ENDING, &label))
            return PFW_DAMAGED;
        if (!PFW_PUSH(manifest->segments, label))
            return PFW_NO_MEMORY;
    }
    for (pfw_kv_id id = 0; id < PFW_KV_COUNT; id++) {
        const cJSON *table = cJSON_GetObjectItemCaseSensitive(tables, TABLE_NAMES[id]);

        if (table)
            PFW_TRY(get_table(table, &manifest->tables[id], &manifest->storage));
    }
    return PFW_OK;
}

/* The segments of version 1 were LMDB files. */
static pfw_status get_old_names(const cJSON *root, pfw_manifest *manifest)
{
    const cJSON *segments = cJSON_GetObjectItemCaseSensitive(root, "segments");

    for (const cJSON *item = segments ? segments->child : NULL; item; item = item->next) {
        pfw_file_label label = {0};

        if (get_name(item, PFW_KV_ENDING, &label.name) && !PFW_PUSH(manifest->segments, label))
            return PFW_NO_MEMORY;
    }
    return PFW_DAMAGED;
}

static bool has_right_checksum(pfw_bytes text)
{
    char trailer[TRAILER_BYTES + 1];

    if (text.length < TRAILER_BYTES)
        return false;
    text.length -= TRAILER_BYTES;
    snprintf(trailer, sizeof trailer, TRAILER_FORMAT, pfw_hash(text, 0));
    return memcmp(trailer, text.data + text.length, TRAILER_BYTES) == 0;
}

pfw_status pfw_manifest_decode(pfw_manifest *manifest, pfw_bytes text, const char *folder_path,
                               pfw_error *error)
{
    if (!has_right_checksum(text))
        return pfw_fail(error, PFW_DAMAGED, "%s/" PFW_MANIFEST_NAME " is damaged: bad checksum",
                        folder_path);

    locale_t before = pfw_use_c_locale();
    errno = 0;
    cJSON *root = cJSON_ParseWithLength(text.data, text.length);
    uselocale(before);
    if (!root && errno == ENOMEM)
        return pfw_fail_memory(error);

    uint64_t version = PFW_FORMAT_VERSION;
    bool is_ours = get_number(root, "version", &version) && version == PFW_FORMAT_VERSION;
    pfw_status status = is_ours ? get_members(root, manifest) : get_old_names(root, manifest);
    cJSON_Delete(root);

    if (status == PFW_NO_MEMORY)
        return pfw_fail_memory(error);
    manifest->is_older = version == 1;
    if (version != PFW_FORMAT_VERSION)
        return pfw_fail(error, status, "%s has format version %" PRIu64 ", and this pfw uses %d",
                        folder_path, version, PFW_FORMAT_VERSION);
    if (status == PFW_DAMAGED)
        return pfw_fail(error, status, "%s/" PFW_MANIFEST_NAME " is damaged: bad contents",
                        folder_path);
    return PFW_OK;
}

pfw_status pfw_manifest_read(pfw_manifest *manifest, const pfw_folder *folder, struct stat *status,
                             pfw_error *error)
{
    int descriptor;

    PFW_TRY(pfw_folder_read(folder, PFW_MANIFEST_NAME, &descriptor, status, error));

    size_t size = (size_t)PFW_MIN(status->st_size, MOST_MANIFEST_BYTES);
    char *text = malloc(size + 1);
    pfw_status result = text ? PFW_OK : pfw_fail_memory(error);
    if (text) {
        ssize_t length = pfw_read_at(descriptor, text, size, 0);

        result = pfw_manifest_decode(manifest, (pfw_bytes){text, (size_t)PFW_MAX(length, 0)},
                                     folder->path, error);
    }
    free(text);
    close(descriptor);
    return result;
}

static pfw_status replace(const pfw_folder *folder, pfw_bytes text, pfw_readers readers,
                          pfw_error *error)
{
    pfw_file_name temporary;
    int descriptor;

    PFW_TRY(pfw_folder_create(folder, PFW_TEMPORARY_ENDING, &temporary, &descriptor, error));
    pfw_readers_admit(readers, descriptor);

    /* A network file system may report a full disk only on closing. */
    bool is_written = pfw_write_all(descriptor, text);
    if (close(descriptor) == 0 && is_written &&
        renameat(folder->descriptor, temporary.text, folder->descriptor, PFW_MANIFEST_NAME) == 0)
        return PFW_OK;

    pfw_status status = pfw_fail_errno(error, "cannot write in %s", folder->path);
    unlinkat(folder->descriptor, temporary.text, 0);
    return status;
}

pfw_status pfw_manifest_write(const pfw_manifest *manifest, const pfw_folder *folder,
                              pfw_readers readers, pfw_error *error)
{
    pfw_buffer text = {0};

    pfw_manifest_encode(manifest, &text);

    pfw_status status = pfw_buffer_status(&text, error);
    if (status == PFW_OK)
        status = replace(folder, pfw_buffer_bytes(&text), readers, error);
    pfw_buffer_free(&text);
    return status;
}
