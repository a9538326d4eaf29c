#include "index/refresh/stretches.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"

enum {
    READ_BYTES = 128 << 10,
    LEAST_HOLE_BYTES = 16, /* the framing of gzip has shorter runs of zeros */
};

typedef struct {
    int descriptor;
    pfw_hasher *hasher;
    char *bytes;
    bool seeks_hole;
    bool has_hole;
} probe;

static bool hash_range(probe *file, uint64_t begin, uint64_t end)
{
    static const char zeros[LEAST_HOLE_BYTES];

    while (begin < end) {
        size_t step = PFW_MIN(end - begin, (uint64_t)READ_BYTES);

        if (pfw_read_at(file->descriptor, file->bytes, step, begin) != (ssize_t)step)
            return false;
        pfw_hasher_add(file->hasher, (pfw_bytes){file->bytes, step});
        if (file->seeks_hole && !file->has_hole)
            file->has_hole = memmem(file->bytes, step, zeros, sizeof zeros);
        begin += step;
    }
    return true;
}

static bool holds_stretch(probe *file, const pfw_trace_record *record, size_t at)
{
    const pfw_extent *extent = &record->extents[at];
    bool is_read = hash_range(file, pfw_stretch_begin(record, at), extent->stretch_end);

    return pfw_hasher_finish(file->hasher) == extent->stretch_hash && is_read;
}

pfw_status pfw_stretches_check(const char *path, const pfw_trace_record *record, size_t *next,
                               size_t end, size_t *holed, pfw_error *error)
{
    probe file = {open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), pfw_hasher_open(),
                  malloc(READ_BYTES), .seeks_hole = holed != NULL};
    bool has_memory = file.hasher && file.bytes;
    size_t whole_end = *next;

    while (has_memory && file.descriptor >= 0 && *next < end &&
           holds_stretch(&file, record, *next)) {
        ++*next;
        whole_end += !file.has_hole;
    }
    if (holed)
        *holed = file.has_hole ? whole_end : end;

    if (file.descriptor >= 0)
        close(file.descriptor);
    pfw_hasher_close(file.hasher);
    free(file.bytes);
    return has_memory ? PFW_OK : pfw_fail_memory(error);
}
