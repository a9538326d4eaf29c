/* The traces that inputs of other formats have become, as an index location keeps them, and the
 * messages in which a run asks pfw-import for them. index-format/converted.md has the files. */
#ifndef PFW_STORE_CONVERSIONS_H
#define PFW_STORE_CONVERSIONS_H

#include <sys/stat.h>

#include "base/array.h"
#include "base/path.h"
#include "base/wire.h"
#include "trace/listing.h"

/* In PFW_CONVERTED_FOLDER. An input without a host gets one only beside other inputs, so it has two
 * traces. */
#define PFW_ALONE_FOLDER "alone"
#define PFW_RECORD_ENDING ".from"
#define PFW_STAGING_PREFIX "staging-"

/* Raise its number when an input comes to give another trace. */
#define PFW_CONVERTER_VERSION PFW_VERSION "/4"

/* The only argument of a pfw-import that has a run's socket as its standard input. */
#define PFW_CONVERTER_ARGUMENT "--convert-for-run"

typedef struct {
    const char *name;      /* of the input, relative to its trace folder */
    const char *failure;   /* why it has no trace, or NULL */
    uint64_t stamp_hash;   /* see pfw_input_stamp */
    uint64_t content_hash; /* 0 if the stamps were settled */
    uint64_t events_hash;
    uint64_t trace_stamp; /* see pfw_converted_stamp */
    bool names_host;
    bool is_output; /* pfw wrote it, and it is left out */
    bool is_due;    /* only in the answer to a request that lists */
} pfw_conversion;

/* One input's record, or the answer to a request. Empty when zeroed. */
typedef struct {
    uint64_t fingerprint; /* the request's; 0 if the same request may get another answer */
    bool is_alone;        /* the trace is in PFW_ALONE_FOLDER */
    PFW_ARRAY(pfw_conversion) list;
    pfw_buffer bytes; /* what was read, in which the texts lie */
} pfw_conversions;

typedef enum {
    PFW_CONVERT_IN_SCRATCH, /* into a temporary folder, which goes when the run hangs up */
    PFW_CONVERT_AND_STORE,
    PFW_CONVERT_NOTHING, /* only list the inputs */
} pfw_conversion_mode;

typedef struct {
    pfw_conversion_mode mode;
    const char *trace_folder;
    const char *location; /* of the index; NULL for scratch */
    uint64_t key;         /* of what was named, under which the answer is kept */
    uint64_t fingerprint; /* of the stamps of what was named */
    unsigned threads;
    bool force;
    PFW_ARRAY(const char *) names; /* none for the whole folder */
} pfw_conversion_request;

/* What a message starts with. */
typedef enum {
    PFW_MESSAGE_PROGRESS, /* bytes done, bytes in all */
    PFW_MESSAGE_NOTICE,   /* an input's name, a text */
    PFW_MESSAGE_ANSWER,   /* an outcome, the folder of the traces, the conversions */
} pfw_message_kind;

/* A hash of the stamps of a file, with those of a Paraver trace's labels, or of all that is not
 * hidden under a folder. It costs a stat a file. Clears *is_settled, which may be NULL, if a file
 * could change and keep its stamp. */
uint64_t pfw_input_stamp(const char *path, bool *is_settled);

/* A hash of the bytes of the same files. */
uint64_t pfw_input_content(const char *path);

/* Tells one trace from another that has taken its name, and survives a move of the folder. */
uint64_t pfw_converted_stamp(const struct stat *status);

/* The record that is kept under a key: a request's, or the hash of an input's name. */
pfw_path pfw_conversions_path(const char *folder, uint64_t key);
uint64_t pfw_conversion_key(const char *name);

void pfw_conversions_put(pfw_buffer *out, const pfw_conversions *conversions);

/* These two are false for what is absent, damaged or of another version. */
bool pfw_conversions_get(pfw_wire *in, pfw_conversions *conversions);
bool pfw_conversions_load(const char *path, pfw_conversions *conversions);
void pfw_conversions_free(pfw_conversions *conversions);

/* Removes an input's trace and record, and gives their size. */
uint64_t pfw_conversion_remove(const char *folder, const char *name);

/* The same for all that pfw keeps in a folder of converted traces, and the folder if that is all.
 */
uint64_t pfw_conversions_remove_all(const char *folder);

void pfw_conversion_request_put(pfw_buffer *out, const pfw_conversion_request *request);
bool pfw_conversion_request_get(pfw_wire *in, pfw_conversion_request *request);

/* Both are false once the other side has gone, and wait otherwise. */
bool pfw_message_send(int socket, const pfw_buffer *message);
bool pfw_message_receive(int socket, pfw_buffer *message);

#endif
