/* Finds the traces of a run, by the rules under RUNS in pfw-index(1). */
#ifndef PFW_TRACE_LISTING_H
#define PFW_TRACE_LISTING_H

#include <sys/stat.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/path.h"
#include "pfw/run.h"

#define PFW_INDEX_FOLDER ".pfw-index"
/* In an index location. It is hidden, or a search of a folder above would find its traces. */
#define PFW_CONVERTED_FOLDER ".converted"

/* What tells one state of a file from another without reading it. */
typedef struct {
    uint64_t size;
    uint64_t inode;
    int64_t modified_ns;
    int64_t changed_ns;
} pfw_stamp;

pfw_stamp pfw_stamp_of(const struct stat *status);

/* Whether any later change to the file must alter the stamp. listed_ns is a time by the wall clock
 * before the stamp was taken. */
bool pfw_stamp_is_settled(const pfw_stamp *stamp, int64_t listed_ns);

typedef struct {
    uint64_t device;
    uint64_t inode;
} pfw_identity;

typedef struct {
    const char *name; /* relative to its trace folder */
    pfw_stamp stamp;
    /* Who can reach and read it from its trace folder, by mode bits: S_IROTH, and S_IRGRP for
     * group. */
    mode_t readers;
    gid_t group;
    const char *failure; /* why it cannot be read, or NULL; an unreadable folder is listed so too */
    bool is_repeat;      /* the run has this file under another trace folder */
    bool is_link;        /* reached through a symbolic link */
    uint64_t device;
    pfw_identity beside; /* the folder that holds it */
    uint64_t twin_key; /* records why it is read and its twin is not; 0 if there is none to keep */
} pfw_listed_file;

/* A folder with an index of its own: one that was named, or that holds files that were. */
typedef struct {
    const char *path;   /* as reached from the command line */
    const char *prefix; /* the path as it goes before a name: "" or ending in a slash */
    bool is_whole;      /* the folder itself was named */
    PFW_ARRAY(pfw_listed_file) files; /* in strcmp order of name */
    /* If its files are of other formats, the folder of the traces that they have become, which has
     * their index; else NULL. Stamps are then those of the traces. */
    const char *converted;
} pfw_trace_folder;

/* A process that runs until its socket is closed. */
typedef struct {
    pid_t pid;
    pid_t parent;
    int socket;
} pfw_child_process;

/* Hangs up, and waits for it to end. */
void pfw_child_process_close(const pfw_child_process *child);

/* The trace that the input of this name has become. */
pfw_path pfw_converted_path(const char *converted, const char *name);

/* Where the lines of a trace folder's file are to be read. Messages give prefix and name. */
pfw_path pfw_stored_path(const pfw_trace_folder *folder, const char *name);

/* The length of a name's .pfw or .pfw.gz in any letter case; 0 if it has neither. */
size_t pfw_trace_ending(const char *name);

/* Whether it has a file of such a name itself. */
bool pfw_folder_holds_traces(const char *folder);

/* Describes a regular file, as if nothing on the way to it kept any reader out. */
pfw_listed_file pfw_listed_file_of(const struct stat *status, bool is_link);

/* Empty when zeroed. */
typedef struct {
    /* In order of first mention. One comes twice only if it has both traces and other formats. */
    PFW_ARRAY(pfw_trace_folder) folders;
    PFW_ARRAY(pfw_child_process) children; /* each keeps converted traces in a temporary folder */
    pfw_arena storage;
} pfw_listing;

/* Finds the trace folders of the paths, or of the default run if there are none, and lists the
 * files named outright. A path that does not exist is listed as a failed file if any other does
 * exist. */
PFW_MUST_USE pfw_status pfw_listing_open(pfw_listing *listing, const char *const *paths,
                                         size_t path_count, pfw_error *error);

/* x.pfw and x.pfw.gz in one folder are twins. To choose one, both are read, unless the twin_key
 * of an earlier listing tells the result. */
typedef struct {
    /* The key kept for a file of the trace folder with this number, or 0. May be NULL. */
    uint64_t (*find)(const void *context, size_t folder, const char *name);
    const void *context;
    int64_t listed_ns; /* as for pfw_stamp_is_settled */
} pfw_twin_cache;

/* Adds the traces under each whole trace folder, with one stat a trace. Uses the options' threads
 * and notice. */
PFW_MUST_USE pfw_status pfw_listing_walk_folders(pfw_listing *listing,
                                                 const pfw_run_options *options, pfw_error *error);

/* Sorts the files and finds repeats, and opens only twins. A run without a trace is PFW_BAD_INPUT.
 * Skip this and the search only for one whole trace folder with no file named in it. */
PFW_MUST_USE pfw_status pfw_listing_finish(pfw_listing *listing, const pfw_run_options *options,
                                           const pfw_twin_cache *cache, pfw_error *error);

/* Lists a file that cannot be read. Copies the cause, but not the name. */
PFW_MUST_USE pfw_status pfw_listing_add_failure(pfw_listing *listing, pfw_trace_folder *folder,
                                                const char *name, const char *cause,
                                                pfw_error *error);

/* Forgets the files that the run reads, since their traces now stand for them, and keeps those that
 * failed or are repeats. Names stay valid. */
void pfw_listing_trim(pfw_listing *listing);

void pfw_listing_close(pfw_listing *listing);

#endif
