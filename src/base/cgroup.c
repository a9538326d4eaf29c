/* Groups are sought where systemd and container runtimes mount them. Asking mountinfo would slow
 * every start, as it is long on the nodes of a cluster. */
#include "base/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/io.h"

#define MOUNTS "/sys/fs/cgroup"

enum {
    MOST_MEMBERSHIP_BYTES = 8 << 10, /* a line for each of a dozen hierarchies */
    MOST_SETTING_BYTES = 64,
};

typedef struct {
    char folder[PATH_MAX];
    size_t mount_length; /* of the part of folder that is the topmost group in sight */
    bool is_version_1;
} cgroup;

/* One group's own limit, or UINT64_MAX. */
typedef uint64_t limit_reader(const cgroup *group);

/* The text is empty if the file cannot be read. */
static void read_text(const char *folder, const char *name, char *text, size_t size)
{
    char path[PATH_MAX + NAME_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, name);

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = 0;

    if (descriptor >= 0) {
        length = pfw_read_at(descriptor, text, size - 1, 0);
        close(descriptor);
    }
    text[PFW_MAX(length, 0)] = '\0';
}

static bool lists_controller(char *list, const char *controller)
{
    while (list) {
        if (strcmp(strsep(&list, ","), controller) == 0)
            return true;
    }
    return false;
}

/* Each line is NUMBER:CONTROLLERS:PATH. Version 2 lists none, and has those that no line names. */
static const char *find_path(char *membership, const char *controller, bool *is_version_1)
{
    const char *path = NULL;

    while (membership) {
        char *line = strsep(&membership, "\n");

        strsep(&line, ":");

        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        if (!*controllers)
            path = line;
        *is_version_1 = lists_controller(controllers, controller);
        if (*is_version_1)
            return line;
    }
    return path;
}

/* A container may have a group of the host mounted as its top, and still be told the host's path.
 * So leading parts are dropped until the rest exists. */
static void enter(cgroup *group, const char *root, const char *controller, const char *path)
{
    snprintf(group->folder, sizeof group->folder, "%s" MOUNTS "%s%s", root,
             group->is_version_1 ? "/" : "", group->is_version_1 ? controller : "");
    group->mount_length = strlen(group->folder);

    for (; path && path[0] && path[1]; path = strchr(path + 1, '/')) {
        snprintf(group->folder + group->mount_length, sizeof group->folder - group->mount_length,
                 "%s", path);
        if (access(group->folder, F_OK) == 0)
            return;
    }
    group->folder[group->mount_length] = '\0';
}

static uint64_t least_up_to_mount(cgroup *group, limit_reader *read_limit)
{
    uint64_t least = UINT64_MAX;

    for (;;) {
        uint64_t limit = read_limit(group);
        char *slash = strrchr(group->folder + group->mount_length, '/');

        least = PFW_MIN(least, limit);
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static bool is_version_2_mounted(const char *root)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s" MOUNTS "/cgroup.controllers", root);
    return access(path, F_OK) == 0;
}

static uint64_t least_limit(const char *root, const char *controller, limit_reader *read_limit)
{
    char membership[MOST_MEMBERSHIP_BYTES];
    cgroup group;

    read_text(root, "proc/self/cgroup", membership, sizeof membership);

    const char *path = find_path(membership, controller, &group.is_version_1);
    if (!path) /* without /proc, only the top group is known */
        group.is_version_1 = !is_version_2_mounted(root);
    enter(&group, root, controller, path);
    return least_up_to_mount(&group, read_limit);
}

/* No quota is "-1" in version 1, and "max" in version 2, where the period follows it. */
static uint64_t read_cpus(const cgroup *group)
{
    char text[MOST_SETTING_BYTES];
    char *period_text;

    read_text(group->folder, group->is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", text,
              sizeof text);

    long long quota_us = strtoll(text, &period_text, 10);
    if (quota_us <= 0)
        return UINT64_MAX;
    if (group->is_version_1) {
        read_text(group->folder, "cpu.cfs_period_us", text, sizeof text);
        period_text = text;
    }

    long long period_us = strtoll(period_text, NULL, 10);
    return period_us > 0 ? (uint64_t)((quota_us - 1) / period_us + 1) : UINT64_MAX;
}

uint64_t pfw_cgroup_cpus(const char *root)
{
    return least_limit(root, "cpu", read_cpus);
}

/* No limit is "max" in version 2, and nearly 2^63 in version 1. */
static uint64_t read_bytes(const cgroup *group, const char *name)
{
    char text[MOST_SETTING_BYTES];

    read_text(group->folder, name, text, sizeof text);

    long long bytes = strtoll(text, NULL, 10);
    return bytes > 0 ? (uint64_t)bytes : UINT64_MAX;
}

/* Past memory.high a group is throttled, which is worse than spilling. */
static uint64_t read_memory(const cgroup *group)
{
    if (group->is_version_1)
        return read_bytes(group, "memory.limit_in_bytes");

    uint64_t most = read_bytes(group, "memory.max");
    uint64_t high = read_bytes(group, "memory.high");
    return PFW_MIN(most, high);
}

uint64_t pfw_cgroup_memory(const char *root)
{
    return least_limit(root, "memory", read_memory);
}
