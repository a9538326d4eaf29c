#include "import/ctf_links.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/io.h"
#include "import/files.h"
#include "trace/foreign.h"

enum {
    /* Every packet of a stream starts with the same magic number. */
    MAGIC_BYTES = 4,
    TEXT_TEST_BYTES = 256,
    SEARCH_BYTES = 64 << 10,
};

/* The offset of the last packet that starts in a stream; 0 if that is the first, or none. */
static uint64_t last_packet_of(const char *path)
{
    char text[SEARCH_BYTES + MAGIC_BYTES];
    char magic[MAGIC_BYTES];
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    uint64_t found = 0;

    if (descriptor < 0)
        return 0;
    if (fstat(descriptor, &status) != 0 ||
        pfw_read_at(descriptor, magic, sizeof magic, 0) != sizeof magic)
        status.st_size = 0;

    for (uint64_t end = (uint64_t)status.st_size; end > 0 && !found;) {
        uint64_t start = end - PFW_MIN(end, SEARCH_BYTES);
        ssize_t length = pfw_read_at(descriptor, text, sizeof text, start);

        for (ssize_t at = length - MAGIC_BYTES; at >= 0 && !found; at--)
            found = memcmp(text + at, magic, sizeof magic) == 0 ? start + (uint64_t)at : 0;
        end = start;
    }
    close(descriptor);
    return found;
}

/* Such as notes or a report, which Babeltrace takes for a stream. A stream has zero bytes. */
static bool is_text(const char *path)
{
    char head[TEXT_TEST_BYTES];
    ssize_t length = pfw_read_head(path, head, sizeof head);

    for (ssize_t at = 0; at < length; at++) {
        if ((unsigned char)head[at] < ' ' && !isspace(head[at]))
            return false;
    }
    return length > 0 && isascii(head[0]);
}

static int is_visible(const struct dirent *entry)
{
    /* LTTng's index would still list the packet that is left out. */
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "index") != 0;
}

pfw_status pfw_ctf_links_make(const char *folder, const char *link_folder, pfw_error *error)
{
    struct dirent **entries;
    int count = mkdir(link_folder, S_IRWXU) == 0 ? scandir(folder, &entries, is_visible, NULL) : -1;

    for (int at = 0; at < count; at++) {
        const char *name = entries[at]->d_name;
        pfw_path original = pfw_path_join(folder, name);

        if ((strcmp(name, PFW_CTF_METADATA) == 0 || !is_text(original.text)) &&
            symlink(original.text, pfw_path_join(link_folder, name).text) != 0)
            count = -1;
    }
    return count < 0 ? pfw_fail_errno(error, "cannot make %s", link_folder) : PFW_OK;
}

pfw_status pfw_ctf_links_trim(const char *link_folder, const char *message, pfw_error *error)
{
    char original[PATH_MAX] = {0};
    const char *named = strstr(message, strrchr(link_folder, '/'));
    char name[NAME_MAX + 1];

    if (!named || sscanf(named + strlen(strrchr(link_folder, '/')), "/%255[^/'`\"]", name) != 1)
        return PFW_END;

    pfw_path link = pfw_path_join(link_folder, name);
    if (strcmp(name, PFW_CTF_METADATA) == 0 ||
        readlink(link.text, original, sizeof original - 1) < 0 || unlink(link.text) != 0)
        return PFW_END;

    uint64_t kept = last_packet_of(original);
    return pfw_copy_start(original, link.text, kept, kept, error);
}
