#include "trace/overwrite.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#include <zlib.h>

#include "base/endings.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/json.h"
#include "base/output_file.h"
#include "base/output_mark.h"
#include "base/utf8.h"
#include "trace/foreign.h"

enum {
    HEAD_BYTES = 4 << 10,
    BLOCK_BYTES = 64 << 10,
};

pfw_status pfw_input_set_add_identity(pfw_input_set *inputs, pfw_identity file, pfw_error *error)
{
    uint32_t id = pfw_dictionary_add(&inputs->identities, PFW_BYTES_OF_VALUE(file));

    return id == PFW_NO_ID ? pfw_fail_memory(error) : PFW_OK;
}

pfw_status pfw_input_set_add(pfw_input_set *inputs, const char *path, pfw_error *error)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return PFW_OK;
    return pfw_input_set_add_identity(inputs, (pfw_identity){status.st_dev, status.st_ino}, error);
}

bool pfw_input_set_has(const pfw_input_set *inputs, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return false;

    pfw_identity file = {status.st_dev, status.st_ino};

    return pfw_dictionary_find(&inputs->identities, PFW_BYTES_OF_VALUE(file)) != PFW_NO_ID;
}

void pfw_input_set_free(pfw_input_set *inputs)
{
    pfw_dictionary_free(&inputs->identities);
}

static bool is_regular(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool pfw_is_own_output(const char *path)
{
    pfw_output_mark mark = pfw_output_mark_of(path);

    return mark == PFW_MARK_VALID || (mark == PFW_MARK_ABSENT && pfw_is_whole_export(path));
}

static bool is_named_as_trace(const char *path)
{
    static const char *const endings[] = {".pfw", ".prv", ".pcf", ".row"};

    for (size_t at = 0; at < PFW_COUNT_OF(endings); at++)
        if (pfw_has_ending(pfw_path_uncompressed(path), endings[at]))
            return true;
    return false;
}

/* A file named .lines holds such records too, but as the answer to a query. */
static bool holds_tracer_records(const char *path)
{
    char head[HEAD_BYTES + 1] = {0};
    gzFile file = gzopen(path, "rbe");

    if (!file)
        return false;
    (void)gzread(file, head, HEAD_BYTES);
    gzclose(file);

    pfw_bytes text = pfw_json_skip_space(pfw_without_byte_order_mark(pfw_bytes_of(head)));
    return (pfw_bytes_starts_with(text, "[") || pfw_bytes_starts_with(text, "{")) &&
           strstr(head, "\"ph\":") && !pfw_has_ending(pfw_path_uncompressed(path), ".lines");
}

bool pfw_is_foreign_trace(const char *path)
{
    char target[PATH_MAX];

    if (pfw_output_descriptor_named(path) >= 0 || !is_regular(path) || pfw_is_own_output(path))
        return false;
    return is_named_as_trace(path) || (realpath(path, target) && is_named_as_trace(target)) ||
           pfw_foreign_detect_file(path) != PFW_FOREIGN_NONE || holds_tracer_records(path);
}

static uint64_t hash_contents(int descriptor, pfw_hasher *hasher)
{
    char block[BLOCK_BYTES];
    uint64_t offset = 0;
    ssize_t length;

    while ((length = pfw_read_at(descriptor, block, sizeof block, offset)) > 0) {
        pfw_hasher_add(hasher, (pfw_bytes){block, (size_t)length});
        offset += (uint64_t)length;
    }
    return length == 0 && offset ? pfw_hasher_finish(hasher) | 1 : 0;
}

uint64_t pfw_file_hash(const char *path)
{
    int descriptor = is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (descriptor < 0)
        return 0;

    pfw_hasher *hasher = pfw_hasher_open();
    uint64_t hash = hasher ? hash_contents(descriptor, hasher) : 0;

    pfw_hasher_close(hasher);
    close(descriptor);
    return hash;
}
