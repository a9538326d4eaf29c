#include "store/conversions.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/endings.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/peers.h"
#include "trace/overwrite.h"

enum {
    MAX_RECORD_BYTES = 256 << 20,
    KEY_DIGITS = 16,
};

typedef struct {
    bool reads_bytes;
    bool is_settled;
    int64_t began_ns;
    uint64_t sum; /* so that the order of a folder's entries does not count */
} input_hash;

static void add_file(input_hash *hash, const char *path, const struct stat *status,
                     const char *name)
{
    uint64_t seed = pfw_hash(pfw_bytes_of(name), status->st_mode);
    pfw_stamp stamp = pfw_stamp_of(status);

    /* A folder's times change when the index is made in it. */
    if (!S_ISREG(status->st_mode)) {
        hash->sum += seed;
        return;
    }
    hash->sum += hash->reads_bytes ? pfw_hash_integer((int64_t)pfw_file_hash(path), seed)
                                   : pfw_hash(PFW_BYTES_OF_VALUE(stamp), seed);
    hash->is_settled &= pfw_stamp_is_settled(&stamp, hash->began_ns);
}

static void add_folder(input_hash *hash, const char *path)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    struct stat status;

    if (!walk)
        return;
    for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        const char *name = entry->fts_level ? entry->fts_path + strlen(path) : "";

        if (entry->fts_level && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_DP && stat(entry->fts_path, &status) == 0)
            add_file(hash, entry->fts_path, &status, name + strspn(name, "/"));
    }
    fts_close(walk);
}

static void add_labels(input_hash *hash, const char *path, const char *ending)
{
    pfw_bytes stem = pfw_without_ending(pfw_path_uncompressed(path), ".prv");
    struct stat status;
    pfw_path labels;

    (void)snprintf(labels.text, sizeof labels.text, "%.*s%s", (int)stem.length, stem.data, ending);
    if (stat(labels.text, &status) == 0)
        add_file(hash, labels.text, &status, ending);
}

static input_hash hash_input(const char *path, bool reads_bytes)
{
    input_hash hash = {reads_bytes, true, pfw_wall_clock_ns(), 0};
    struct stat status;

    if (stat(path, &status) != 0)
        return hash;
    if (S_ISDIR(status.st_mode)) {
        add_folder(&hash, path);
    } else {
        add_file(&hash, path, &status, "");
        add_labels(&hash, path, ".pcf");
        add_labels(&hash, path, ".row");
    }
    return hash;
}

uint64_t pfw_input_stamp(const char *path, bool *is_settled)
{
    input_hash hash = hash_input(path, false);

    if (is_settled)
        *is_settled &= hash.is_settled;
    return hash.sum;
}

uint64_t pfw_input_content(const char *path)
{
    return hash_input(path, true).sum;
}

uint64_t pfw_converted_stamp(const struct stat *status)
{
    return pfw_hash_integer(pfw_stamp_of(status).modified_ns, (uint64_t)status->st_size);
}

uint64_t pfw_conversion_key(const char *name)
{
    return pfw_hash(pfw_bytes_of(name), 0);
}

pfw_path pfw_conversions_path(const char *folder, uint64_t key)
{
    char name[NAME_MAX + 1];

    (void)snprintf(name, sizeof name, "%016" PRIx64 PFW_RECORD_ENDING, key);
    return pfw_path_join(folder, name);
}

uint64_t pfw_conversion_remove(const char *folder, const char *name)
{
    return pfw_remove_tree(pfw_converted_path(folder, name).text) +
           pfw_remove_tree(pfw_conversions_path(folder, pfw_conversion_key(name)).text);
}

/* What is hidden is the index, or a file under way. */
static bool is_own_name(const char *name)
{
    const char *ending = name + strspn(name, "0123456789abcdef");

    if (ending - name == KEY_DIGITS)
        return strcmp(ending, PFW_RECORD_ENDING) == 0 || pfw_trace_ending(ending);
    return (name[0] == '.' && name[strspn(name, ".")]) || strcmp(name, PFW_ALONE_FOLDER) == 0 ||
           pfw_bytes_starts_with(pfw_bytes_of(name), PFW_STAGING_PREFIX);
}

uint64_t pfw_conversions_remove_all(const char *folder)
{
    DIR *entries = opendir(folder);
    uint64_t bytes = 0;

    if (!entries)
        return 0;
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
        if (is_own_name(entry->d_name))
            bytes += pfw_remove_tree(pfw_path_join(folder, entry->d_name).text);
    }
    closedir(entries);
    rmdir(folder);
    return bytes;
}

/* Its seed makes a record of another version look damaged. */
static uint64_t checksum_of(const void *data, size_t length)
{
    return pfw_hash((pfw_bytes){data, length}, pfw_hash(PFW_LITERAL(PFW_CONVERTER_VERSION), 0));
}

void pfw_conversions_put(pfw_buffer *out, const pfw_conversions *conversions)
{
    size_t start = out->length;

    pfw_put_fixed(out, conversions->fingerprint);
    pfw_put_unsigned(out, conversions->is_alone);
    pfw_put_unsigned(out, conversions->list.count);
    for (size_t at = 0; at < conversions->list.count; at++) {
        const pfw_conversion *one = &conversions->list.items[at];

        pfw_put_text(out, one->name);
        pfw_put_text(out, one->failure);
        pfw_put_fixed(out, one->stamp_hash);
        pfw_put_fixed(out, one->content_hash);
        pfw_put_fixed(out, one->events_hash);
        pfw_put_fixed(out, one->trace_stamp);
        pfw_put_unsigned(out, one->names_host);
        pfw_put_unsigned(out, one->is_output);
        pfw_put_unsigned(out, one->is_due);
    }
    if (!out->failed)
        pfw_put_fixed(out, checksum_of(out->data + start, out->length - start));
}

bool pfw_conversions_get(pfw_wire *in, pfw_conversions *conversions)
{
    pfw_wire start = *in;

    conversions->fingerprint = pfw_get_fixed(in);
    conversions->is_alone = pfw_get_unsigned(in);
    conversions->list.count = 0;
    for (size_t left = pfw_get_count(in); left; left--) {
        pfw_conversion one = {.name = pfw_get_text(in)};

        one.failure = pfw_get_text(in);
        one.stamp_hash = pfw_get_fixed(in);
        one.content_hash = pfw_get_fixed(in);
        one.events_hash = pfw_get_fixed(in);
        one.trace_stamp = pfw_get_fixed(in);
        one.names_host = pfw_get_unsigned(in);
        one.is_output = pfw_get_unsigned(in);
        one.is_due = pfw_get_unsigned(in);
        if (!one.name || !PFW_PUSH(conversions->list, one))
            return false;
    }

    uint64_t checksum = checksum_of(start.at, start.left - in->left);
    return pfw_get_fixed(in) == checksum && !in->failed;
}

bool pfw_conversions_load(const char *path, pfw_conversions *conversions)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;

    if (descriptor < 0)
        return false;
    conversions->bytes.length = 0;

    char *bytes = fstat(descriptor, &status) == 0 && status.st_size <= MAX_RECORD_BYTES
                      ? pfw_buffer_room(&conversions->bytes, (size_t)status.st_size + 1)
                      : NULL;
    ssize_t length = bytes ? pfw_read_at(descriptor, bytes, (size_t)status.st_size, 0) : -1;
    close(descriptor);
    if (length <= 0)
        return false;

    pfw_wire in = pfw_wire_over((pfw_bytes){bytes, (size_t)length});
    return pfw_conversions_get(&in, conversions);
}

void pfw_conversions_free(pfw_conversions *conversions)
{
    free(conversions->list.items);
    pfw_buffer_free(&conversions->bytes);
    *conversions = (pfw_conversions){0};
}
