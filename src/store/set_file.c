/* Values are appended as they come. Their entries are sorted a batch at a time, so that memory does
 * not follow their number, and a look-up searches each batch. */
#include "store/set_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/spool.h"
#include "base/wire.h"

#define SCRATCH_PATH "a scratch set"

enum {
    ENTRY_BYTES = 32,
    ROOT_ENTRY_BYTES = ENTRY_BYTES + 8, /* with the page's last key */
    FOOTER_BYTES = 16,
    PAGE_ENTRIES = 64, /* every look-up reads and checks a page, so it is small */
    BATCH_PAGES = 2048,
    WRITE_BYTES = 256 << 10, /* small values are gathered into writes of this size */
    SCRATCH_MEMORY_BYTES = 8 << 20,
};

/* Of a value, or of a page by its first key. */
typedef struct {
    uint64_t key;
    uint64_t offset;
    uint64_t length;
    uint64_t hash;
} entry;

struct pfw_set_file {
    int descriptor;
    uint64_t file_bytes; /* the first bytes are in the descriptor, and the rest in scratch */
    pfw_spool scratch;
    pfw_buffer root;
    uint64_t seed;

    pthread_mutex_t lock; /* guards all of it while it is written */
    int write_errno;      /* 0 while the descriptor takes the bytes */
    pfw_buffer pending;
    PFW_ARRAY(entry) batch;
    pfw_status status;
    pfw_error failure;

    char path[]; /* for messages */
};

#define fail_damaged(error, file, cause)                                                           \
    pfw_fail(error, PFW_DAMAGED, "%s is damaged: %s", (file)->path, cause)

pfw_set_file *pfw_set_file_create(const char *folder_path, const char *name, int descriptor)
{
    size_t size =
        folder_path ? strlen(folder_path) + strlen(name) + sizeof "/" : sizeof SCRATCH_PATH;
    pfw_set_file *file = malloc(sizeof *file + size);

    if (!file) {
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    *file = (pfw_set_file){.descriptor = descriptor,
                           .scratch.memory_limit = SCRATCH_MEMORY_BYTES,
                           .seed = pfw_hash(pfw_bytes_of(name), 0),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .write_errno = descriptor < 0 ? EBADF : 0};
    if (folder_path)
        snprintf(file->path, size, "%s/%s", folder_path, name);
    else
        memcpy(file->path, SCRATCH_PATH, size);
    return file;
}

static void stop_writing(pfw_set_file *file)
{
    pfw_buffer_free(&file->pending);
    free(file->batch.items);
    memset(&file->batch, 0, sizeof file->batch);
}

void pfw_set_file_close(pfw_set_file *file)
{
    if (!file)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    stop_writing(file);
    pfw_spool_free(&file->scratch);
    pfw_buffer_free(&file->root);
    free(file);
}

static uint64_t length_of(const pfw_set_file *file)
{
    return file->file_bytes + pfw_spool_length(&file->scratch) + file->pending.length;
}

static pfw_status write_out(pfw_set_file *file, pfw_bytes bytes, pfw_error *error)
{
    if (!file->write_errno && !pfw_write_all(file->descriptor, bytes))
        file->write_errno = errno;
    if (file->write_errno)
        return bytes.length ? pfw_spool_append(&file->scratch, bytes, error) : PFW_OK;
    file->file_bytes += bytes.length;
    return PFW_OK;
}

static pfw_status flush(pfw_set_file *file, pfw_error *error)
{
    pfw_bytes pending = pfw_buffer_bytes(&file->pending);

    file->pending.length = 0;
    return write_out(file, pending, error);
}

static pfw_status append(pfw_set_file *file, pfw_bytes bytes, pfw_error *error)
{
    if (file->pending.length + bytes.length > WRITE_BYTES)
        PFW_TRY(flush(file, error));
    if (bytes.length > WRITE_BYTES)
        return write_out(file, bytes, error);
    pfw_buffer_add(&file->pending, bytes);
    return pfw_buffer_status(&file->pending, error);
}

static void put_entry(pfw_buffer *out, entry place)
{
    pfw_put_fixed(out, place.key);
    pfw_put_fixed(out, place.offset);
    pfw_put_fixed(out, place.length);
    pfw_put_fixed(out, place.hash);
}

static entry get_entry(const char *bytes)
{
    return (entry){pfw_load_u64(bytes), pfw_load_u64(bytes + 8), pfw_load_u64(bytes + 16),
                   pfw_load_u64(bytes + 24)};
}

static int compare_keys(const void *a, const void *b)
{
    return PFW_COMPARE(((const entry *)a)->key, ((const entry *)b)->key);
}

static pfw_status write_page(pfw_set_file *file, const entry *entries, size_t count,
                             pfw_buffer *page, pfw_error *error)
{
    page->length = 0;
    for (size_t at = 0; at < count; at++)
        put_entry(page, entries[at]);
    PFW_TRY(pfw_buffer_status(page, error));

    put_entry(&file->root, (entry){entries[0].key, length_of(file), page->length,
                                   pfw_hash(pfw_buffer_bytes(page), 0)});
    pfw_put_fixed(&file->root, entries[count - 1].key);
    return append(file, pfw_buffer_bytes(page), error);
}

static pfw_status write_batch(pfw_set_file *file, pfw_error *error)
{
    size_t count = file->batch.count;
    pfw_buffer page = {0};
    pfw_status status = PFW_OK;

    if (count)
        qsort(file->batch.items, count, sizeof(entry), compare_keys);
    for (size_t first = 0; first < count && status == PFW_OK; first += PAGE_ENTRIES)
        status = write_page(file, file->batch.items + first,
                            PFW_MIN(count - first, (size_t)PAGE_ENTRIES), &page, error);
    file->batch.count = 0;
    pfw_buffer_free(&page);
    return status;
}

static pfw_status put(pfw_set_file *file, entry place, pfw_bytes value, pfw_error *error)
{
    place.offset = length_of(file);
    if (!PFW_PUSH(file->batch, place))
        return pfw_fail_memory(error);
    PFW_TRY(append(file, value, error));
    return file->batch.count == (size_t)BATCH_PAGES * PAGE_ENTRIES ? write_batch(file, error)
                                                                   : PFW_OK;
}

pfw_status pfw_set_file_put(pfw_set_file *file, uint64_t key, pfw_bytes value, pfw_error *error)
{
    entry place = {.key = key, .length = value.length, .hash = pfw_hash(value, 0)};

    pthread_mutex_lock(&file->lock);
    if (file->status == PFW_OK)
        file->status = put(file, place, value, &file->failure);

    pfw_status status = file->status;
    if (status != PFW_OK)
        *error = file->failure;
    pthread_mutex_unlock(&file->lock);
    return status;
}

static pfw_status write_root(pfw_set_file *file, pfw_error *error)
{
    size_t root_bytes = file->root.length;

    pfw_put_fixed(&file->root, root_bytes / ROOT_ENTRY_BYTES);
    pfw_put_fixed(&file->root, pfw_hash(pfw_buffer_bytes(&file->root), file->seed));
    PFW_TRY(pfw_buffer_status(&file->root, error));
    PFW_TRY(append(file, pfw_buffer_bytes(&file->root), error));
    file->root.length = root_bytes;
    return flush(file, error);
}

pfw_status pfw_set_file_finish(pfw_set_file *file, pfw_error *error)
{
    if (file->status != PFW_OK) {
        *error = file->failure;
        return file->status;
    }
    PFW_TRY(write_batch(file, error));
    PFW_TRY(write_root(file, error));
    stop_writing(file);

    /* A network file system may report a full disk only when a descriptor is closed. */
    if (!file->write_errno && close(fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0)) != 0)
        file->write_errno = errno;
    return PFW_OK;
}

int pfw_set_file_descriptor(const pfw_set_file *file)
{
    errno = file->write_errno;
    return file->write_errno ? -1 : file->descriptor;
}

static pfw_status read_range(const pfw_set_file *file, uint64_t offset, uint64_t length,
                             pfw_buffer *into, pfw_error *error)
{
    into->length = 0;
    if (offset > length_of(file) || length > length_of(file) - offset)
        return fail_damaged(error, file, "a place lies past its end");

    char *room = pfw_buffer_room(into, length);
    if (!room)
        return pfw_fail_memory(error);

    size_t filed = offset < file->file_bytes ? PFW_MIN(length, file->file_bytes - offset) : 0;
    ssize_t got = filed ? pfw_read_at(file->descriptor, room, filed, offset) : 0;
    if (got != (ssize_t)filed)
        return fail_damaged(error, file, got < 0 ? strerror(errno) : "it is cut short");
    if (filed < length)
        PFW_TRY(pfw_spool_read(&file->scratch, offset + filed - file->file_bytes, room + filed,
                               length - filed, error));
    into->length = length;
    return PFW_OK;
}

static pfw_status read_checked(const pfw_set_file *file, entry place, pfw_buffer *into,
                               pfw_error *error)
{
    PFW_TRY(read_range(file, place.offset, place.length, into, error));
    if (pfw_hash(pfw_buffer_bytes(into), 0) != place.hash)
        return fail_damaged(error, file, "bad checksum");
    return PFW_OK;
}

static pfw_status read_root(pfw_set_file *file, pfw_error *error)
{
    pfw_buffer *root = &file->root;

    if (file->file_bytes < FOOTER_BYTES)
        return fail_damaged(error, file, "it is cut short");
    PFW_TRY(read_range(file, file->file_bytes - FOOTER_BYTES, FOOTER_BYTES, root, error));

    uint64_t pages = pfw_load_u64(root->data);
    uint64_t checksum = pfw_load_u64(root->data + sizeof pages);
    if (pages > (file->file_bytes - FOOTER_BYTES) / ROOT_ENTRY_BYTES)
        return fail_damaged(error, file, "bad checksum");

    uint64_t root_bytes = pages * ROOT_ENTRY_BYTES;
    PFW_TRY(read_range(file, file->file_bytes - FOOTER_BYTES - root_bytes,
                       root_bytes + sizeof pages, root, error));
    if (pfw_hash(pfw_buffer_bytes(root), file->seed) != checksum)
        return fail_damaged(error, file, "bad checksum");
    root->length = root_bytes;
    return PFW_OK;
}

pfw_status pfw_set_file_open(const pfw_folder *folder, const char *name, pfw_set_file **file,
                             pfw_error *error)
{
    struct stat status;
    int descriptor;

    *file = NULL;
    PFW_TRY(pfw_folder_read(folder, name, &descriptor, &status, error));
    *file = pfw_set_file_create(folder->path, name, descriptor);
    if (!*file)
        return pfw_fail_memory(error);
    (*file)->file_bytes = (uint64_t)status.st_size;
    return read_root(*file, error);
}

/* The last of some sorted records whose key is at most this one, or NULL. Each starts with its key.
 */
static const char *find_record(const char *records, size_t count, size_t record_bytes, uint64_t key)
{
    size_t low = 0;

    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (pfw_load_u64(records + middle * record_bytes) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? records + (low - 1) * record_bytes : NULL;
}

pfw_status pfw_set_file_get(const pfw_set_file *file, uint64_t key, pfw_buffer *value,
                            pfw_error *error)
{
    size_t pages = file->root.length / ROOT_ENTRY_BYTES;

    for (size_t first = 0; first < pages; first += BATCH_PAGES) {
        const char *page =
            find_record(file->root.data + first * ROOT_ENTRY_BYTES,
                        PFW_MIN(pages - first, (size_t)BATCH_PAGES), ROOT_ENTRY_BYTES, key);

        if (!page || pfw_load_u64(page + ENTRY_BYTES) < key)
            continue;
        PFW_TRY(read_checked(file, get_entry(page), value, error));

        const char *found = find_record(value->data, value->length / ENTRY_BYTES, ENTRY_BYTES, key);
        if (found && pfw_load_u64(found) == key)
            return read_checked(file, get_entry(found), value, error);
    }
    value->length = 0;
    return PFW_OK;
}

pfw_status pfw_set_file_audit(const pfw_set_file *file, pfw_error *error)
{
    pfw_buffer page = {0};
    pfw_buffer value = {0};
    pfw_status status = PFW_OK;

    for (size_t first = 0; first < file->root.length && status == PFW_OK;
         first += ROOT_ENTRY_BYTES) {
        status = read_checked(file, get_entry(file->root.data + first), &page, error);
        for (size_t at = 0; at + ENTRY_BYTES <= page.length && status == PFW_OK; at += ENTRY_BYTES)
            status = read_checked(file, get_entry(page.data + at), &value, error);
    }
    pfw_buffer_free(&page);
    pfw_buffer_free(&value);
    return status;
}
