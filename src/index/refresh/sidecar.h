/* The index of one home, on its way from what is stored to what the traces hold now:
 * load (sidecar.c), plan (plan.c), check (freshness.c), update (update.c, compaction.c). */
#ifndef PFW_INDEX_REFRESH_SIDECAR_H
#define PFW_INDEX_REFRESH_SIDECAR_H

#include <limits.h>

#include "index/build/build.h"
#include "index/format/catalog.h"
#include "store/edition.h"

typedef enum {
    PFW_SLOT_READY,     /* its record is right, be it only a failure */
    PFW_SLOT_UNCHECKED, /* its stamp proves nothing, so its bytes must decide */
    PFW_SLOT_NEW,
    PFW_SLOT_CHANGED, /* its record has the extents to keep */
    PFW_SLOT_ASIDE,   /* it stays in the catalog, and is no part of this run */
} pfw_slot_state;

typedef struct {
    pfw_trace_record record;
    const pfw_listed_file *file; /* NULL if it was not listed */
    pfw_slot_state state;
    bool is_news;          /* the stored catalog should learn of it */
    bool belies_its_stamp; /* the stamp is as indexed, and the bytes are not */
} pfw_slot;

typedef PFW_ARRAY(pfw_slot) pfw_slots;

/* What one site holds. It has no segments if that is nothing. */
typedef struct {
    pfw_snapshot snapshot;
    pfw_catalog catalog;
} pfw_shelf;

typedef struct {
    const pfw_home *home;
    const pfw_run_options *options;
    bool has_named_files;
    pfw_store store;
    pfw_site site; /* where it writes */
    pfw_shelf shelves[PFW_SITE_COUNT];
    const char *damage; /* why a shelf is empty, or NULL */

    /* With no_refresh, the catalog that stands for the listing. Then there are no slots. */
    const pfw_shelf *trusted;
    pfw_slots slots;                          /* in strcmp order of name */
    PFW_ARRAY(const pfw_trace_record *) gone; /* indexed, and no longer there */
    bool is_whole;                            /* as pfw_catalog, unless a trace cannot be read */
    bool is_dirty;                            /* the stored catalog is behind, whatever slots say */

    uint64_t indexed_files;
    uint64_t indexed_bytes;
    pfw_arena storage;
} pfw_sidecar;

/* Adds up the progress of several builds. options is what they are given. */
typedef struct {
    pfw_run_options options;
    const pfw_run_options *outer;
    uint64_t done_bytes;
    uint64_t total_bytes;
} pfw_meter;

typedef struct {
    char text[2 * PATH_MAX];
} pfw_trace_path;

static inline bool pfw_slot_is_pending(const pfw_slot *slot)
{
    return slot->state == PFW_SLOT_NEW || slot->state == PFW_SLOT_CHANGED;
}

/* Touches no file. Call it before the home is searched. */
pfw_sidecar pfw_sidecar_of(const pfw_home *home, const pfw_run_options *options);
void pfw_sidecar_close(pfw_sidecar *sidecar);

const char *pfw_trace_path_of(const pfw_home *home, const char *name, pfw_trace_path *path);
void pfw_notice(const pfw_run_options *options, const char *format, ...) PFW_PRINTF(2);

/* An index that is absent or damaged leaves the shelf empty. PFW_SYSTEM if it is unreadable. */
PFW_MUST_USE pfw_status pfw_sidecar_load_site(pfw_sidecar *sidecar, pfw_site site,
                                              pfw_error *error);

/* Chooses the site to write, and loads those that count. */
PFW_MUST_USE pfw_status pfw_sidecar_load(pfw_sidecar *sidecar, pfw_error *error);

/* The shelf of the site that it writes; if that is empty, the one beside the traces. */
const pfw_shelf *pfw_sidecar_shelf(const pfw_sidecar *sidecar);

/* Makes a slot in this state of each of a shelf's records. */
PFW_MUST_USE pfw_status pfw_sidecar_adopt(pfw_sidecar *sidecar, const pfw_shelf *shelf,
                                          pfw_slot_state state, pfw_error *error);

/* Audits every slot's extents, and takes the damaged ones away: their slots become new, or go if
 * they were aside. Adds the rest to sizes. PFW_DAMAGED tells of the first, once all are done. */
PFW_MUST_USE pfw_status pfw_sidecar_audit(pfw_sidecar *sidecar, bool is_quick,
                                          pfw_index_state *sizes, pfw_error *error);

/* Takes all extents away in the same manner. */
void pfw_sidecar_discard(pfw_sidecar *sidecar);

typedef enum {
    PFW_TRUST_NAMES,
    PFW_TRUST_STAMPS,
    PFW_TRUST_NOTHING,
} pfw_trust;

/* Pairs the home's listed files with stored records. */
PFW_MUST_USE pfw_status pfw_sidecar_plan(pfw_sidecar *sidecar, pfw_trust trust, pfw_error *error);

/* Decides each unchecked slot, and gives each its file's stamp. listed_ns is a time by the wall
 * clock before the files were listed. */
PFW_MUST_USE pfw_status pfw_sidecar_check(pfw_sidecar *sidecar, int64_t listed_ns,
                                          pfw_error *error);

/* The stored bytes that its pending slots have yet to read. */
uint64_t pfw_sidecar_pending_bytes(const pfw_sidecar *sidecar);
uint64_t pfw_slot_pending_bytes(const pfw_slot *slot);

/* Builds into an edition. */
pfw_build_target pfw_sidecar_target(pfw_sidecar *sidecar, const pfw_run_options *options,
                                    pfw_edition *edition);

void pfw_meter_start(pfw_meter *meter, const pfw_run_options *options, uint64_t total_bytes);

/* Indexes the pending slots, which become ready. The target's jobs are those, in order. */
PFW_MUST_USE pfw_status pfw_slots_build(pfw_slots *slots, const pfw_home *home,
                                        const pfw_build_target *target, pfw_error *error);

/* Indexes the pending slots and stores what is new. scratch_bytes bounds scratch's memory. */
PFW_MUST_USE pfw_status pfw_sidecar_update(pfw_sidecar *sidecar, pfw_meter *meter,
                                           uint64_t scratch_bytes, pfw_error *error);

/* Stores the slots as they are, in new segments that hold nothing else. */
PFW_MUST_USE pfw_status pfw_sidecar_rewrite(pfw_sidecar *sidecar, pfw_error *error);

typedef struct {
    pfw_edition *edition;
    pfw_audience audience;
    uint64_t segment_bytes;
    bool moves_all;
} pfw_compaction;

/* Moves the extents of small, mostly dead or unusable segments to the edition, and lists the other
 * segments in use. Slots get new arrays of extents; the old ones stay as they were. */
PFW_MUST_USE pfw_status pfw_sidecar_compact(pfw_sidecar *sidecar, pfw_slots *slots,
                                            const pfw_compaction *how, pfw_segments *kept,
                                            pfw_error *error);

/* Who may read the files that it writes: nobody, or in a shared index those who may read every
 * trace. Narrows stored files that more can read. */
pfw_audience pfw_sidecar_guard(pfw_sidecar *sidecar);

/* Opens the folder of a stored index, and tells if nobody else can read it all the same. */
PFW_MUST_USE pfw_status pfw_sidecar_share(pfw_sidecar *sidecar, pfw_audience audience,
                                          pfw_error *error);

#endif
