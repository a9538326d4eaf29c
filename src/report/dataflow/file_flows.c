#include "report/dataflow/file_flows.h"

#include "base/texts.h"
#include "report/dataflow/file_tree.h"
#include "report/dataflow/paths.h"
#include "report/join.h"
#include "trace/calls.h"

/* Linux's flags of open, whatever this machine's are. */
enum {
    ACCESS_MODE = 03,
    READ_ONLY = 00,
    WRITE_ONLY = 01,
    TRUNCATE = 01000,
    DIRECTORY = 0200000,
    PATH_ONLY = 010000000
};

#define CALL_FIELDS                                                                                \
    "file,name,op,process,who=coalesce(program, process),ts,end,size,args.flags,args.mode,"        \
    "args.ret,other=" PFW_OTHER_PATH

enum {
    CALL_FILE,
    CALL_NAME,
    CALL_OP,
    CALL_PROCESS,
    CALL_PROGRAM,
    CALL_TS,
    CALL_END,
    CALL_SIZE,
    CALL_FLAGS,
    CALL_MODE,
    CALL_RET,
    CALL_OTHER_FILE,
    CALL_COLUMNS
};

enum {
    FLOW_FILE,
    FLOW_WRITER,
    FLOW_READER,
    FLOW_BYTES,
    FLOW_DELAY,
    FLOW_COLUMNS
};

typedef enum {
    IGNORES,
    READS,
    WRITES,
    REPLACES, /* it empties the file, and is its writer */
    OPENS,    /* which of those it does depends on its arguments */
    RENAMES,  /* from here on, they open no file */
    LINKS,
    POINTS, /* a symbolic link, whose target is relative to the link's folder */
    REMOVES,
    CLOSES
} effect;

/* A program that wrote to a file since that was last emptied. */
typedef struct {
    pfw_cell program;
    pfw_cell process;
    bool has_several_processes;
    double bytes;
    int64_t last_ns; /* the end of its last write, or of its open */
    uint32_t next;   /* of the same file; 0 ends the list */
} writer;

typedef struct {
    pfw_reporter *reporter;
    pfw_path_resolver resolver;
    pfw_dictionary name_ids;
    PFW_ARRAY(effect) effects; /* by name */
    pfw_file_tree tree;
    PFW_ARRAY(uint32_t) first_writers; /* by file */
    PFW_ARRAY(writer) writers;         /* the first is unused */
    pfw_dictionary flow_rows;
    pfw_table *flows;
} follower;

static effect effect_of_name(const pfw_texts *texts, const pfw_cell *call)
{
    /* The record of sendfile names the file that it writes, and copy_file_range's the one it reads.
     */
    static const struct {
        const char *calls;
        effect does;
    } named[] = {{"creat", REPLACES},  {PFW_OPENING_CALLS, OPENS}, {PFW_RENAMING_CALLS, RENAMES},
                 {"link", LINKS},      {"symlink", POINTS},        {PFW_REMOVING_CALLS, REMOVES},
                 {"sendfile", WRITES}, {"copy_file_range", READS}, {"close", CLOSES}};

    for (size_t at = 0; at < PFW_COUNT_OF(named); at++)
        if (pfw_call_is_among(pfw_texts_get(texts, call[CALL_NAME]), named[at].calls))
            return named[at].does;
    return pfw_cell_is(texts, call[CALL_OP], "read")    ? READS
           : pfw_cell_is(texts, call[CALL_OP], "write") ? WRITES
                                                        : IGNORES;
}

/* An open counts as a transfer of unknown size: the tracer misses those through a duplicated
 * descriptor or a map. One for both reading and writing tells nothing. */
static effect effect_of_open(const pfw_texts *texts, const pfw_cell *call)
{
    pfw_cell flags = call[CALL_FLAGS];

    if (pfw_cell_is_text(call[CALL_MODE])) {
        const char *mode = pfw_texts_get(texts, call[CALL_MODE]).data;

        return *mode == 'w'                         ? REPLACES
               : *mode == 'a'                       ? WRITES
               : *mode == 'r' && !strchr(mode, '+') ? READS
                                                    : IGNORES;
    }
    if (flags < 0 || (flags & (DIRECTORY | PATH_ONLY)))
        return IGNORES;
    if ((flags & ACCESS_MODE) == READ_ONLY)
        return READS;
    return flags & TRUNCATE ? REPLACES : (flags & ACCESS_MODE) == WRITE_ONLY ? WRITES : IGNORES;
}

static effect effect_of(follower *self, const pfw_cell *call)
{
    const pfw_texts *texts = self->reporter->texts;
    uint32_t id = pfw_number_cells(&self->name_ids, &call[CALL_NAME], 1);

    if (id == PFW_NO_ID ||
        (id == self->effects.count && !PFW_PUSH(self->effects, effect_of_name(texts, call)))) {
        self->reporter->failed = true;
        return IGNORES;
    }
    if ((pfw_cell_is_integer(call[CALL_RET]) && call[CALL_RET] < 0) || call[CALL_SIZE] == 0)
        return IGNORES;
    return self->effects.items[id] == OPENS ? effect_of_open(texts, call) : self->effects.items[id];
}

/* As pfw_file_tree_find. All paths that were not recorded are one. */
static uint32_t *find_file(follower *self, pfw_cell path)
{
    return pfw_file_tree_find(&self->tree, pfw_cell_is_text(path)
                                               ? pfw_texts_get(self->reporter->texts, path)
                                               : PFW_LITERAL(""));
}

static bool add_write(follower *self, uint32_t *first, const pfw_cell *call)
{
    uint32_t id = *first;

    while (id && self->writers.items[id].program != call[CALL_PROGRAM])
        id = self->writers.items[id].next;
    if (!id) {
        id = (uint32_t)self->writers.count;
        if (!PFW_PUSH(self->writers, (writer){call[CALL_PROGRAM], call[CALL_PROCESS],
                                              .last_ns = INT64_MIN, .next = *first}))
            return false;
        *first = id;
    }

    writer *found = &self->writers.items[id];

    found->has_several_processes |= found->process != call[CALL_PROCESS];
    found->bytes += pfw_reporter_real(self->reporter, call[CALL_SIZE]);
    found->last_ns = PFW_MAX(found->last_ns, PFW_MAX(call[CALL_TS], call[CALL_END]));
    return true;
}

static bool add_flow(follower *self, const writer *from, const pfw_cell *call, pfw_cell bytes)
{
    pfw_wide waited_ns = (pfw_wide)call[CALL_TS] - from->last_ns;
    const pfw_cell cells[FLOW_COLUMNS] = {call[CALL_FILE], from->program, call[CALL_PROGRAM],
                                          PFW_MISSING,
                                          (pfw_cell)PFW_MIN(PFW_MAX(waited_ns, 0), INT64_MAX)};
    uint32_t row = pfw_number_cells(&self->flow_rows, cells, FLOW_BYTES);

    if (row == self->flows->row_count)
        pfw_reporter_row(self->reporter, self->flows, cells);
    if (row >= self->flows->row_count)
        return false;

    pfw_cell *delay_ns = &self->flows->columns[FLOW_DELAY].cells[row];

    *delay_ns = PFW_MIN(*delay_ns, cells[FLOW_DELAY]);
    pfw_reporter_add(self->reporter, &self->flows->columns[FLOW_BYTES].cells[row], bytes);
    return true;
}

/* Several writers share the bytes of a read as they do those that were written. */
static bool add_read(follower *self, uint32_t first, const pfw_cell *call)
{
    const writer *writers = self->writers.items;
    double written = 0;
    double left = pfw_reporter_real(self->reporter, call[CALL_SIZE]);
    bool is_shared = first && writers[first].next;

    for (uint32_t id = first; id; id = writers[id].next)
        written += writers[id].bytes;
    for (uint32_t id = first; id; id = writers[id].next) {
        const writer *from = &writers[id];
        pfw_cell bytes = is_shared ? PFW_MISSING : call[CALL_SIZE];

        if (is_shared && from->bytes > 0 && call[CALL_SIZE] != PFW_MISSING) {
            bytes = pfw_reporter_number(self->reporter,
                                        (pfw_wide)(left * (from->bytes / written) + 0.5));
            self->flows->columns[FLOW_BYTES].approximate |= from->bytes < written;
            left -= pfw_reporter_real(self->reporter, bytes);
            written -= from->bytes;
        }

        bool is_own = from->program == call[CALL_PROGRAM] && from->process == call[CALL_PROCESS] &&
                      !from->has_several_processes;

        if (!is_own && !add_flow(self, from, call, bytes))
            return false;
    }
    return true;
}

/* Replaces the recorded paths by those of the files. False if the call is on no known file. */
static bool resolve(follower *self, effect does, pfw_cell *call)
{
    pfw_path_resolver *resolver = &self->resolver;
    bool names_path = pfw_cell_is(self->reporter->texts, call[CALL_OP], "metadata");
    pfw_cell folder = pfw_resolver_folder(resolver, call[CALL_PROCESS], call[CALL_TS]);
    pfw_open_path *open = pfw_resolver_open_file(resolver, call[CALL_PROCESS], call[CALL_FILE]);
    pfw_cell other = call[CALL_OTHER_FILE];

    if (!open)
        return false;
    if (does == CLOSES) {
        open->files_in_folder -= open->files_in_folder > 0;
        return false;
    }
    if (open->path != PFW_MISSING && !names_path) {
        call[CALL_FILE] = open->path;
        return !open->is_ambiguous;
    }
    call[CALL_OTHER_FILE] = pfw_resolver_join(resolver, folder, other);
    if (does == POINTS)
        folder = pfw_resolver_join(resolver, call[CALL_OTHER_FILE],
                                   pfw_reporter_text(self->reporter, ".."));
    call[CALL_FILE] = pfw_resolver_join(resolver, folder, call[CALL_FILE]);
    if (does >= RENAMES)
        return true;
    if (other != PFW_MISSING) {
        call[CALL_FILE] = pfw_resolver_join(resolver, call[CALL_FILE], other);
        open->is_ambiguous = open->files_in_folder++ > 0;
    }
    open->path = call[CALL_FILE];
    return true;
}

static bool change_names(follower *self, effect does, uint32_t *file, pfw_cell other)
{
    uint32_t number = *file;

    if (does == REMOVES || does == RENAMES)
        *file = 0;
    if (does != REMOVES && (file = find_file(self, other)))
        *file = number;
    return file != NULL;
}

static bool follow(follower *self, pfw_cell *call)
{
    effect does = effect_of(self, call);

    if (!resolve(self, does, call) || does == IGNORES)
        return true;

    uint32_t *file = find_file(self, call[CALL_FILE]);

    if (!file || !PFW_EXTEND(self->first_writers, (size_t)*file + 1))
        return false;
    if (does >= RENAMES)
        return change_names(self, does, file, call[CALL_OTHER_FILE]);

    uint32_t *first = &self->first_writers.items[*file];

    if (does == REPLACES)
        *first = 0;
    return does == READS ? add_read(self, *first, call) : add_write(self, first, call);
}

static bool take_calls(void *context, const pfw_table *batch)
{
    follower *self = context;
    pfw_cell call[CALL_COLUMNS];

    for (size_t row = 0; row < batch->row_count; row++) {
        for (size_t at = 0; at < CALL_COLUMNS; at++)
            call[at] = pfw_cell_at(batch, at, row);
        if (!follow(self, call))
            return false;
    }
    return !self->reporter->failed;
}

pfw_status pfw_follow_files(pfw_reporter *reporter, const pfw_expression *test, const char *where,
                            pfw_table **flows, pfw_error *error)
{
    static const pfw_column columns[FLOW_COLUMNS] = {
        {.name = "file", .type = PFW_TYPE_TEXT},      {.name = "writer", .type = PFW_TYPE_TEXT},
        {.name = "reader", .type = PFW_TYPE_TEXT},    {.name = "bytes", .type = PFW_TYPE_BYTES},
        {.name = "delay", .type = PFW_TYPE_DURATION},
    };
    const pfw_stage in_order = {.where = where, .sort = "ts", .fields = CALL_FIELDS};
    follower self = {reporter, .flows = pfw_working_table(reporter, columns, FLOW_COLUMNS)};

    if (!self.flows || !PFW_EXTEND(self.writers, 1))
        return pfw_fail_memory(error);

    pfw_status status = pfw_resolver_start(&self.resolver, reporter, error);

    if (status == PFW_OK)
        status =
            pfw_reporter_stream(reporter, PFW_STAGES(pfw_reporter_plan(reporter, test), in_order),
                                take_calls, &self, error);

    *flows = self.flows;
    pfw_resolver_free(&self.resolver);
    pfw_dictionary_free(&self.name_ids);
    pfw_file_tree_free(&self.tree);
    pfw_dictionary_free(&self.flow_rows);
    free(self.effects.items);
    free(self.first_writers.items);
    free(self.writers.items);
    return status;
}
