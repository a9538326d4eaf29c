/* The arguments that are hashes, and one thread's memory of their names. */
#ifndef PFW_WRITE_HASHES_H
#define PFW_WRITE_HASHES_H

#include "base/buffer.h"
#include "base/dictionary.h"
#include "base/json.h"
#include "expr/vector.h"
#include "pfw/run.h"

typedef enum {
    PFW_HASH_HOST,
    PFW_HASH_FILE,
    PFW_HASH_STRING,
    PFW_HASH_NONE,
} pfw_hash_kind;

/* Classifies the key that ends the text, which is JSON up to the key's closing quote. */
static inline pfw_hash_kind pfw_hash_kind_of(pfw_bytes text)
{
    const char *end = text.data + text.length;

    if (text.length >= 4 && memcmp(end - 4, "\"cwd", 4) == 0)
        return PFW_HASH_FILE;
    if (text.length < 6 || memcmp(end - 4, "hash", 4) != 0)
        return PFW_HASH_NONE;
    if (end[-5] == '_')
        return PFW_HASH_STRING;
    if (end[-6] != '"' || (end[-5] != 'h' && end[-5] != 'f'))
        return PFW_HASH_NONE;
    return end[-5] == 'h' ? PFW_HASH_HOST : PFW_HASH_FILE;
}

typedef struct {
    pfw_bytes name;                /* empty if it has none; lasts until the next batch */
    bool clashes;                  /* the hash has another name in the reference trace */
    uint64_t marks[PFW_HASH_NONE]; /* the caller's own; zero at first */
} pfw_named_hash;

/* Ready when zeroed but for the first two members. */
typedef struct {
    pfw_run *run;
    pfw_cell reference_trace; /* PFW_MISSING if clashes do not matter */
    pfw_dictionary keys;
    PFW_ARRAY(pfw_named_hash) entries;
    pfw_buffer key;
    pfw_arena storage;
    pfw_json json;
    size_t path_count;   /* of the run; 0 until it is needed */
    pfw_cell last_trace; /* whose folder was looked up */
    bool is_last_in_reference_folder;
} pfw_hash_names;

/* Where a hash stands. */
typedef struct {
    pfw_cell trace;
    pfw_bytes line;
    const pfw_text_list *files;
    pfw_cell file; /* the event's, in that list */
} pfw_hash_source;

/* Call it before each batch. It may forget all that is known. */
void pfw_hash_names_begin_batch(pfw_hash_names *names);

/* The hash is without quotes. The result is valid until the next call. */
PFW_MUST_USE pfw_status pfw_hash_names_find(pfw_hash_names *names, const pfw_hash_source *source,
                                            pfw_bytes hash, pfw_named_hash **found,
                                            pfw_error *error);
void pfw_hash_names_free(pfw_hash_names *names);

#endif
