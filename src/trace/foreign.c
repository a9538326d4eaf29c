#include "trace/foreign.h"

#include <fts.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/endings.h"
#include "base/json.h"
#include "base/path.h"
#include "base/utf8.h"

enum {
    HEAD_BYTES = 64 << 10,
    MAX_FILES_LOOKED_AT = 256, /* a refusal must come at once, whatever folder was named */
    MAX_ENTRIES_LOOKED_AT = 20000,
    DATED_NS_DIGITS = 19, /* as in the lines of a converted trace */
};

static bool accept(pfw_bytes *text, char byte)
{
    *text = pfw_json_skip_space(*text);
    if (text->length == 0 || text->data[0] != byte)
        return false;
    *text = pfw_bytes_after(*text, 1);
    return true;
}

static bool accept_value(pfw_json *json, pfw_bytes *text)
{
    if (pfw_json_scan(json, *text) != PFW_JSON_SCANNED)
        return false;
    *text = pfw_bytes_after(*text, json->length);
    return true;
}

static bool is_chrome_key(pfw_bytes key)
{
    /* The events can come long after the head, so their usual companions count too. */
    static const char *const keys[] = {
        "traceEvents",     "displayTimeUnit",     "systemTraceEvents",
        "otherData",       "stackFrames",         "deviceProperties",
        "distributedInfo", "baseTimeNanoseconds", "beginningOfTime"};

    for (size_t at = 0; at < PFW_COUNT_OF(keys); at++) {
        if (pfw_bytes_is(key, keys[at]))
            return true;
    }
    return false;
}

static bool is_chrome_object(pfw_json *json, pfw_bytes members)
{
    while (accept_value(json, &members) && accept(&members, ':')) {
        if (is_chrome_key(json->nodes.items[0].value))
            return true;
        if (!accept_value(json, &members) || !accept(&members, ','))
            break;
    }
    return false;
}

/* DFTracer opens with a bracket too, but gives each record one line and no comma. */
static bool is_chrome_array(pfw_json *json, pfw_bytes items)
{
    pfw_bytes rest = items;

    accept(&rest, ',');
    if (!accept_value(json, &rest) || !pfw_json_member(json, json->nodes.items, PFW_LITERAL("ph")))
        return false;
    if (accept(&rest, ','))
        return accept(&rest, '{') || accept(&rest, ']');

    pfw_bytes event = json->nodes.items[0].value;
    bool is_spread = event.data[1] == '\n' || event.data[1] == '\r';
    return accept(&rest, ']') &&
           (is_spread || !memchr(items.data, '\n', (size_t)(rest.data - items.data)));
}

static bool is_chrome(pfw_bytes head)
{
    pfw_json json = {0};
    bool found = false;

    if (accept(&head, '{'))
        found = is_chrome_object(&json, head);
    else if (accept(&head, '['))
        found = is_chrome_array(&json, head);
    free(json.nodes.items);
    return found;
}

/* One event a line and no array is how DFTracer's records look too, so any sign of those counts. */
static bool is_chrome_lines(pfw_bytes head)
{
    static const char *const signs[] = {"\"dftracer\"", "\"hhash\"", "\"fhash\""};
    pfw_json json = {0};

    for (size_t at = 0; at < PFW_COUNT_OF(signs); at++) {
        if (memmem(head.data, head.length, signs[at], strlen(signs[at])))
            return false;
    }
    head = pfw_without_byte_order_mark(head);

    bool is_object = accept_value(&json, &head) && json.nodes.items[0].value.data[0] == '{';
    const pfw_json_node *phase =
        is_object ? pfw_json_member(&json, json.nodes.items, PFW_LITERAL("ph")) : NULL;
    const pfw_json_node *ts =
        phase ? pfw_json_member(&json, json.nodes.items, PFW_LITERAL("ts")) : NULL;
    bool found = phase && phase->type == PFW_JSON_STRING && phase->value.length == 1 &&
                 (ts || phase->value.data[0] == 'M') &&
                 !(ts && ts->value.length >= DATED_NS_DIGITS &&
                   !memchr(ts->value.data, '.', ts->value.length));

    free(json.nodes.items);
    return found;
}

static bool is_named_as_json(const char *path)
{
    pfw_bytes plain = pfw_path_uncompressed(path);

    return pfw_has_ending(plain, ".json") || pfw_has_ending(plain, ".jsonl") ||
           pfw_has_ending(plain, ".ndjson");
}

pfw_foreign pfw_foreign_detect(pfw_bytes head)
{
    static const struct {
        const char *magic;
        pfw_foreign format;
    } marks[] = {
        {"#Paraver", PFW_FOREIGN_PARAVER},
        {"\x17\x08\x44tracing", PFW_FOREIGN_FTRACE},
        {"/* CTF 1", PFW_FOREIGN_CTF},
        /* A metadata packet and a data packet, in either byte order. */
        {"\x57\x1d\xd1\x75", PFW_FOREIGN_CTF},
        {"\x75\xd1\x1d\x57", PFW_FOREIGN_CTF},
        {"\xc1\x1f\xfc\xc1", PFW_FOREIGN_CTF},
        {"\xc1\xfc\x1f\xc1", PFW_FOREIGN_CTF},
    };

    head.length = PFW_MIN(head.length, HEAD_BYTES);
    head = pfw_without_byte_order_mark(head);

    for (size_t at = 0; at < PFW_COUNT_OF(marks); at++) {
        if (pfw_bytes_starts_with(head, marks[at].magic))
            return marks[at].format;
    }
    /* The metadata of CTF 2 is a JSON text sequence, whose first fragment is the preamble. */
    if (pfw_bytes_starts_with(head, "\x1e") &&
        memmem(head.data, head.length, "\"preamble\"", strlen("\"preamble\"")))
        return PFW_FOREIGN_CTF;
    return is_chrome(head) ? PFW_FOREIGN_CHROME : PFW_FOREIGN_NONE;
}

/* PowerShell's > writes UTF-16. */
static bool is_utf16(pfw_bytes head)
{
    return pfw_bytes_starts_with(head, "\xff\xfe") || pfw_bytes_starts_with(head, "\xfe\xff");
}

/* Without its zeros, such a head shows a format as well as any. */
static bool is_foreign_in_utf16(char *head, size_t length)
{
    size_t kept = 0;

    if (!is_utf16((pfw_bytes){head, length}))
        return false;
    for (size_t at = strlen("\xff\xfe"); at < length; at++) {
        if (head[at])
            head[kept++] = head[at];
    }
    return pfw_foreign_detect((pfw_bytes){head, kept}) != PFW_FOREIGN_NONE;
}

/* Reads the start of a plain or gzip file's text. False if it is no readable, regular file. */
static bool read_head(const char *path, char head[HEAD_BYTES], pfw_bytes *text)
{
    struct stat status;
    gzFile file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? gzopen(path, "rbe") : NULL;

    if (!file)
        return false;

    int length = gzread(file, head, HEAD_BYTES);
    gzclose(file);
    *text = (pfw_bytes){head, (size_t)PFW_MAX(length, 0)};
    return true;
}

bool pfw_file_is_utf16(const char *path)
{
    char head[HEAD_BYTES];
    pfw_bytes text;

    return read_head(path, head, &text) && is_utf16(text);
}

static pfw_foreign detect_file(const char *path, bool *lacks_text)
{
    char head[HEAD_BYTES];
    pfw_bytes text;

    if (!read_head(path, head, &text))
        return PFW_FOREIGN_NONE;
    *lacks_text = text.length == 0;
    if (is_foreign_in_utf16(head, text.length))
        return PFW_FOREIGN_CHROME; /* whose reader refuses it, and says why */

    pfw_foreign format = pfw_foreign_detect(text);
    return !format && is_named_as_json(path) && is_chrome_lines(text) ? PFW_FOREIGN_CHROME : format;
}

pfw_foreign pfw_foreign_detect_file(const char *path)
{
    return detect_file(path, &(bool){false});
}

pfw_foreign pfw_foreign_detect_found(const char *path)
{
    bool lacks_text = false;
    pfw_foreign format = detect_file(path, &lacks_text);
    pfw_bytes plain = pfw_path_uncompressed(path);

    /* Any empty *.json will not do: a shell makes one for the output of the very command. */
    bool is_broken = pfw_has_ending(plain, ".pt.trace.json") ||
                     (lacks_text && (pfw_has_ending(pfw_bytes_of(path), ".json.gz") ||
                                     pfw_has_ending(plain, ".prv")));
    return !format && is_broken ? PFW_FOREIGN_CHROME : format;
}

const char *pfw_foreign_name(pfw_foreign format)
{
    static const char *const names[] = {
        [PFW_FOREIGN_NONE] = "of no known format", [PFW_FOREIGN_CHROME] = "Chrome JSON",
        [PFW_FOREIGN_CTF] = "a CTF trace",         [PFW_FOREIGN_FTRACE] = "an ftrace recording",
        [PFW_FOREIGN_PARAVER] = "a Paraver trace",
    };

    return names[format];
}

static void add_shell_path(pfw_buffer *out, const char *path)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";

    if (path[0] == '-')
        pfw_buffer_add_text(out, "./");
    if (path[strspn(path, harmless)] == '\0') {
        pfw_buffer_add_text(out, path);
        return;
    }

    pfw_buffer_add_byte(out, '\'');
    for (; *path; path++)
        pfw_buffer_add(out, *path == '\'' ? PFW_LITERAL("'\\''") : (pfw_bytes){path, 1});
    pfw_buffer_add_byte(out, '\'');
}

void pfw_foreign_advise(pfw_foreign format, const char *path, pfw_error *advice)
{
    pfw_buffer word = {0};

    add_shell_path(&word, path);

    const char *quoted = pfw_buffer_string(&word);
    pfw_error_format(advice, "is %s; convert it with: pfw-import %s -o imported",
                     pfw_foreign_name(format), quoted ? quoted : "PATH");
    pfw_buffer_free(&word);
}

bool pfw_is_ctf_folder(const char *folder)
{
    return pfw_foreign_detect_file(pfw_path_join(folder, PFW_CTF_METADATA).text) == PFW_FOREIGN_CTF;
}

bool pfw_has_foreign_name(const char *name)
{
    pfw_bytes plain = pfw_path_uncompressed(name);

    return is_named_as_json(name) || pfw_has_ending(plain, ".prv") ||
           pfw_has_ending(plain, ".dat") || pfw_bytes_is(plain, PFW_CTF_METADATA);
}

bool pfw_foreign_is_under(const char *folder)
{
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    unsigned files[2] = {0}; /* by whether the name is a usual one */
    bool found = false;

    if (!walk)
        return false;
    for (unsigned entries = 0; !found && entries < MAX_ENTRIES_LOOKED_AT; entries++) {
        FTSENT *entry = fts_read(walk);

        if (!entry)
            break;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
                 files[pfw_has_foreign_name(entry->fts_name)]++ < MAX_FILES_LOOKED_AT)
            found = pfw_foreign_detect_found(entry->fts_path) != PFW_FOREIGN_NONE;
    }
    fts_close(walk);
    return found;
}
