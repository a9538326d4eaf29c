/* An index is private unless it is shared, and even then shows nobody what its traces would not. */
#include "index/refresh/sidecar.h"

static size_t folder_length(const char *name)
{
    const char *slash = strrchr(name, '/');

    return slash ? (size_t)(slash - name) : 0;
}

/* Looks at the folders between the home and the trace, unless the previous trace has the same. */
static bool lies_behind_access_list(const pfw_home *home, const char *name, const char *previous)
{
    size_t length = folder_length(name);
    pfw_trace_path path;

    if (!length || (folder_length(previous) == length && memcmp(name, previous, length) == 0))
        return false;

    pfw_trace_path_of(home, name, &path);
    char *inside = path.text + strnlen(home->prefix, PATH_MAX);
    for (char *slash = strrchr(inside, '/'); slash; slash = strrchr(inside, '/')) {
        *slash = '\0';
        if (pfw_has_access_list(path.text))
            return true;
    }
    return false;
}

static pfw_audience find_audience(const pfw_sidecar *sidecar)
{
    pfw_audience audience = {.reach = PFW_EVERYONE};
    const char *previous = "";

    for (size_t at = 0; at < sidecar->slots.count && audience.reach != PFW_NOBODY; at++) {
        const pfw_slot *slot = &sidecar->slots.items[at];
        const pfw_listed_file *file = slot->file;

        /* Traces that seem gone may be in the folder that has been closed. */
        if (slot->record.is_private || (file && file->failure && sidecar->gone.count))
            audience.reach = PFW_NOBODY;
        if (!file || file->failure)
            continue;

        pfw_audience_narrow(&audience, file->readers, file->group);
        if (lies_behind_access_list(sidecar->home, file->name, previous))
            audience.reach = PFW_NOBODY;
        previous = file->name;
    }

    /* Beside the traces, the folders above guard the index too. */
    if (sidecar->store.index_dir && sidecar->store.real_home)
        pfw_audience_narrow_to_path(&audience, sidecar->store.real_home);
    return audience;
}

static bool is_cache(const pfw_sidecar *sidecar, pfw_site site)
{
    return site == PFW_SITE_APART && !sidecar->store.index_dir;
}

static bool is_shared(const pfw_sidecar *sidecar, pfw_site site)
{
    return !is_cache(sidecar, site) && ((sidecar->options->share && site == sidecar->site) ||
                                        pfw_snapshot_is_shared(&sidecar->shelves[site].snapshot));
}

static pfw_audience guard_site(pfw_sidecar *sidecar, pfw_site site)
{
    const pfw_snapshot *snapshot = &sidecar->shelves[site].snapshot;
    pfw_audience audience = is_shared(sidecar, site) ? find_audience(sidecar) : (pfw_audience){0};

    /* Another user's files cannot be narrowed, but they can be replaced. */
    if (snapshot->segments.count && pfw_audience_is_exceeded(audience, &snapshot->status) &&
        !pfw_store_restrict(&sidecar->store, site, audience))
        sidecar->is_dirty |= site == sidecar->site;
    return audience;
}

/* Nothing tells what an index that cannot be loaded holds, and its files may stay for an hour. */
static void close_unusable(pfw_sidecar *sidecar)
{
    pfw_snapshot *snapshot = &sidecar->shelves[sidecar->site].snapshot;

    if (snapshot->segments.count || !(snapshot->folder.st_mode & (S_IRWXG | S_IRWXO)))
        return;
    snapshot->folder.st_mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
    pfw_store_unshare_folder(&sidecar->store, sidecar->site);
    pfw_store_restrict(&sidecar->store, sidecar->site, (pfw_audience){0});
}

pfw_audience pfw_sidecar_guard(pfw_sidecar *sidecar)
{
    close_unusable(sidecar);
    guard_site(sidecar, sidecar->site == PFW_SITE_BESIDE ? PFW_SITE_APART : PFW_SITE_BESIDE);

    pfw_audience audience = guard_site(sidecar, sidecar->site);

    /* Of the traces that were not listed, only the manifest's own mode tells. */
    const struct stat *manifest = &pfw_sidecar_shelf(sidecar)->snapshot.status;
    for (size_t at = 0; at < sidecar->slots.count; at++) {
        if (!sidecar->slots.items[at].file)
            pfw_audience_narrow(&audience, manifest->st_mode, manifest->st_gid);
    }
    return audience;
}

pfw_status pfw_sidecar_share(pfw_sidecar *sidecar, pfw_audience audience, pfw_error *error)
{
    const char *home = sidecar->home->folder;
    bool is_open;

    if (is_cache(sidecar, sidecar->site))
        return pfw_fail(error, PFW_SYSTEM,
                        "cannot share the index of %s, since it cannot be written there", home);

    PFW_TRY(pfw_store_share_folder(&sidecar->store, sidecar->site, &is_open, error));
    if (audience.reach == PFW_NOBODY)
        pfw_notice(sidecar->options,
                   "the index of %s stays private: nobody else is known to have access to all of "
                   "its traces",
                   home);
    else if (!is_open)
        pfw_notice(sidecar->options,
                   "the index of %s stays private: the folder's mode or the umask keeps others out",
                   home);
    return PFW_OK;
}
