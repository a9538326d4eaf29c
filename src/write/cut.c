/* A cut in DFTracer's own format: the records that let its events stand alone. */
#include <inttypes.h>
#include <stdio.h>

#include "base/wire.h"
#include "model/metadata.h"
#include "trace/export_check.h"
#include "trace/writer.h"
#include "write/cut_line.h"

static const char *const RECORDS[] = {
    [PFW_HASH_HOST] = "HH", [PFW_HASH_FILE] = "FH", [PFW_HASH_STRING] = "SH"};

enum {
    NOBODY = -1, /* the pid of a declaration that is of no process, and gives none its host */
    DEFAULT_UNIT_NS = 1000,
    MOST_TAIL_BYTES = 160, /* with three numbers of 20 characters */
    MOST_REMEMBERED_HASHES =
        1 << 17, /* one that is forgotten is declared again, which is harmless */
};

static pfw_status check(const pfw_export *export, pfw_error *error)
{
    for (size_t at = 0; at < export->processes.list.count; at++) {
        const pfw_export_process *process = &export->processes.list.items[at];

        if (process->repeats_with_rank)
            return pfw_fail(error, PFW_BAD_INPUT,
                            "pid %" PRId64 " has different ranks in different traces, which one "
                            "trace cannot say; export them apart, with --rank or --trace",
                            process->pid);
    }
    return PFW_OK;
}

static void write_number(pfw_buffer *out, const pfw_author *author, const char *record,
                         const char *name, int64_t value)
{
    char digits[24];

    (void)snprintf(digits, sizeof digits, "%" PRId64, value);
    pfw_write_metadata(out, author, pfw_bytes_of(record), pfw_bytes_of(name), pfw_bytes_of(digits));
}

/* The cut states these itself, as they came out for the whole run. */
static bool is_restated(const pfw_fact_row *fact)
{
    return (pfw_bytes_is(fact->record, "CM") || pfw_bytes_is(fact->record, "PR")) &&
           (pfw_bytes_is(fact->name, "time_metric") || pfw_bytes_is(fact->name, "rank") ||
            pfw_bytes_is(fact->name, PFW_ORIGIN_KEY) ||
            pfw_bytes_is(fact->name, PFW_INTERVAL_KEY) ||
            pfw_bytes_is(fact->name, PFW_EXPORT_BYTES_KEY));
}

/* Whether the file has not yet declared the hash as this kind; it is then taken as declared. */
static bool is_new(pfw_declared *declared, pfw_hash_kind kind, pfw_bytes hash, pfw_buffer *out)
{
    if (declared->hashes.keys.count == MOST_REMEMBERED_HASHES)
        pfw_dictionary_clear(&declared->hashes);

    size_t known = declared->hashes.keys.count;
    size_t start = out->length;
    uint32_t id = PFW_NO_ID;

    /* The key is put together past the end of the text. */
    pfw_buffer_add_byte(out, (char)kind);
    pfw_buffer_add(out, hash);
    if (!out->failed)
        id = pfw_dictionary_add(&declared->hashes, pfw_bytes_after(pfw_buffer_bytes(out), start));
    out->length = start;
    out->failed |= id == PFW_NO_ID;
    return id == known;
}

static void write_recorded(pfw_buffer *out, const pfw_fact_row *fact, pfw_declared *declared)
{
    for (pfw_wire in = pfw_wire_over(fact->hashes); in.left;) {
        pfw_hash_kind kind = (pfw_hash_kind)pfw_get_unsigned(&in);
        pfw_bytes hash = pfw_get_string(&in);
        pfw_bytes name = pfw_get_string(&in);

        if (is_new(declared, kind, hash, out))
            pfw_write_declaration(out, &(pfw_author){.pid = NOBODY, .tid = NOBODY}, RECORDS[kind],
                                  name, hash);
    }
    pfw_buffer_add(out, fact->json);
    pfw_buffer_add_byte(out, '\n');
}

static void write_fact(pfw_buffer *out, const pfw_fact_row *fact, pfw_bytes host_hash,
                       pfw_declared *declared)
{
    if (fact->json.length)
        write_recorded(out, fact, declared);
    else if (!is_restated(fact))
        pfw_write_metadata(out, &(pfw_author){fact->pid, fact->tid, host_hash}, fact->record,
                           fact->name, fact->value);
}

static pfw_author author_of_file(const pfw_export *export)
{
    int64_t pid = export->processes.list.count ? export->processes.list.items[0].pid : 0;

    return (pfw_author){.pid = pid, .tid = pid};
}

static void write_head(const pfw_export *export, pfw_buffer *out)
{
    const pfw_process_list *processes = &export->processes;
    const pfw_run_facts *facts = pfw_run_describe(export->run);
    pfw_author author = author_of_file(export);
    pfw_declared declared = {0};

    if (facts->origin_ns != PFW_MISSING)
        write_number(out, &author, "CM", PFW_ORIGIN_KEY, facts->origin_ns);
    if (facts->interval_ns)
        write_number(out, &author, "CM", PFW_INTERVAL_KEY, facts->interval_ns);

    /* What belongs to no process with events describes the run. */
    for (size_t at = 0; at < processes->facts.count; at++) {
        const pfw_fact_row *fact = &processes->facts.items[at];
        bool is_kept = fact->json.length ? export->is_whole_run || fact->pid == PFW_MISSING
                                         : export->is_whole_run && fact->host == PFW_MISSING;

        if (is_kept && !fact->is_owned)
            write_fact(out, fact, PFW_LITERAL(""), &declared);
    }
    pfw_dictionary_free(&declared.hashes);
}

static void write_tail(const pfw_export *export, uint64_t text_bytes, pfw_buffer *out)
{
    pfw_author author = author_of_file(export);

    write_number(out, &author, "CM", PFW_EXPORT_BYTES_KEY, (int64_t)text_bytes);
}

static pfw_bytes hash_of(const pfw_export_need *need, pfw_name_hash *made)
{
    if (need->hash.length || !need->name.length)
        return need->hash;
    *made = pfw_name_hash_of(need->name);
    return pfw_name_hash_json(made);
}

static void write_declaration(pfw_buffer *out, const pfw_export_process *process,
                              pfw_hash_kind kind, pfw_bytes name, pfw_bytes hash)
{
    pfw_author author = {.pid = process->pid, .tid = process->pid};

    if (kind == PFW_HASH_HOST) {
        author.host_hash = hash;
        if (process->pid_lacks_host)
            author.pid = author.tid = NOBODY;
    }
    pfw_write_declaration(out, &author, RECORDS[kind], name, hash);
}

static void write_process(const pfw_export *export, const pfw_export_need *need,
                          pfw_declared *declared, pfw_buffer *out)
{
    const pfw_export_process *process = need->process;
    pfw_name_hash made;
    pfw_author author = {process->pid, process->pid, hash_of(need, &made)};

    (void)export;
    /* Each process has its own, since it also gives a host to events without arguments. */
    if (need->name.length) {
        is_new(declared, PFW_HASH_HOST, author.host_hash, out);
        write_declaration(out, process, PFW_HASH_HOST, need->name, author.host_hash);
    }
    if (process->rank != PFW_MISSING)
        write_number(out, &author, "PR", "rank", process->rank);
    for (const pfw_fact_row *fact = process->facts; fact; fact = fact->next)
        write_fact(out, fact, author.host_hash, declared);
}

static void write_need(const pfw_export_need *need, pfw_declared *declared, pfw_buffer *out)
{
    const pfw_export_process *process = need->process;
    int64_t *unit_ns = &declared->units_ns.items[process->first_with_pid];
    pfw_name_hash made;
    pfw_bytes hash = hash_of(need, &made);

    if (need->kind != PFW_HASH_NONE) {
        if (is_new(declared, need->kind, hash, out))
            write_declaration(out, process, need->kind, need->name, hash);
    } else if (need->unit_ns != (*unit_ns ? *unit_ns : DEFAULT_UNIT_NS)) {
        *unit_ns = need->unit_ns;
        pfw_write_time_unit(out, &(pfw_author){process->pid, process->pid, hash}, *unit_ns);
    }
}

const pfw_dialect PFW_DFTRACER_DIALECT = {
    .fields = (const char *const[]){PFW_EXPORT_FIELDS, NULL},
    .check = check,
    .write_head = write_head,
    .write_process = write_process,
    .write_need = write_need,
    .write_event = pfw_cut_write_line,
    .write_tail = write_tail,
    .most_tail_bytes = MOST_TAIL_BYTES,
};
