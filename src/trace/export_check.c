#include "trace/export_check.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/c_locale.h"
#include "gzip/file_lines.h"
#include "trace/parsed.h"

/* Globs for the records of write/cut.c and write/chrome.c. */
#define WRITTEN_METADATA(record)                                                                   \
    "{\"name\":\"" record "\",\"cat\":\"dftracer\",*\"ph\":\"M\",\"args\":{"
#define WRITTEN_SETTING(key) WRITTEN_METADATA("CM") "\"name\":\"" key "\",*"
#define CHROME_PROCESS(label)                                                                      \
    "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":*,\"tid\":*,\"args\":{\"name\":\"" label      \
    "\"}},\n"
#define CHROME_END "]}\n"

enum {
    MOST_MATCHED_BYTES = 4 << 10
};

typedef struct {
    pfw_file_lines lines;
    pfw_bytes line;  /* empty at the end */
    uint64_t offset; /* of the line, in the text */
} line_cursor;

/* Moves to the next line, and past the rest of one that comes in pieces. False at the end. */
static bool advance(line_cursor *cursor)
{
    pfw_error ignored;
    bool is_unfinished;

    do {
        is_unfinished = cursor->line.length && cursor->line.data[cursor->line.length - 1] != '\n';
        cursor->offset += cursor->line.length;
        if (pfw_file_lines_next(&cursor->lines, &(pfw_run_options){0}, &cursor->line, &ignored) !=
            PFW_OK)
            cursor->line.length = 0;
    } while (is_unfinished && cursor->line.length);
    return cursor->line.length > 0;
}

static bool holds(const line_cursor *cursor, const char *part)
{
    return memmem(cursor->line.data, cursor->line.length, part, strlen(part)) != NULL;
}

static bool matches(const line_cursor *cursor, const char *glob)
{
    char text[MOST_MATCHED_BYTES];
    pfw_bytes head = {cursor->line.data, PFW_MIN(cursor->line.length, sizeof text - 1)};

    *pfw_bytes_copy(text, head) = '\0';
    return pfw_glob_matches(glob, text);
}

/* Whether the line is the file's last, and all of the file could be read. */
static bool is_last(line_cursor *cursor)
{
    const pfw_stream *stream = &cursor->lines.stream;

    return !advance(cursor) && stream->source.failure == PFW_OK && !stream->faults.cut_members &&
           !stream->faults.damaged_places;
}

static bool states_its_offset(const line_cursor *cursor)
{
    char ending[sizeof "\"value\":\"18446744073709551615\"}}\n"];

    pfw_snprintf(ending, sizeof ending, "\"value\":\"%" PRIu64 "\"}}\n", cursor->offset);
    return holds(cursor, ending);
}

/* The tracer begins a file with a bracket, and puts an id or a type into its metadata records. */
static bool is_tracers_own(const line_cursor *cursor)
{
    if (!pfw_bytes_starts_with(pfw_json_skip_space(cursor->line), "{"))
        return true;
    return (holds(cursor, "\"ph\":\"M\"") || holds(cursor, "\"ph\":4")) &&
           !matches(cursor, WRITTEN_METADATA("*") "*");
}

/* An export of pfw 0.1.0 does not state its length. It has no second origin, and no line that shows
 * a recording to begin. */
static bool has_only_exported_lines(line_cursor *cursor)
{
    bool may_be_old_export = true;

    while (advance(cursor)) {
        bool is_setting = pfw_bytes_starts_with(cursor->line, "{\"name\":\"CM\"");

        if (is_setting && matches(cursor, WRITTEN_SETTING(PFW_EXPORT_BYTES_KEY)))
            return states_its_offset(cursor) && is_last(cursor);
        if (is_setting && matches(cursor, WRITTEN_SETTING(PFW_ORIGIN_KEY)))
            return false;
        may_be_old_export = may_be_old_export && !is_tracers_own(cursor);
    }
    return may_be_old_export && is_last(cursor);
}

/* From the cursor's line on. */
static bool has_only_chrome_records(line_cursor *cursor)
{
    while (pfw_bytes_starts_with(cursor->line, "{\"name\":"))
        advance(cursor);
    return pfw_bytes_is(cursor->line, CHROME_END) && is_last(cursor);
}

static bool is_export(line_cursor *cursor)
{
    if (matches(cursor, WRITTEN_SETTING(PFW_ORIGIN_KEY)))
        return has_only_exported_lines(cursor);
    if (pfw_bytes_starts_with(cursor->line, PFW_REBASED_CHROME_HEAD))
        return advance(cursor) && has_only_chrome_records(cursor);

    /* Other programs begin so too, and only the label of the first process tells. */
    return pfw_bytes_is(cursor->line, "{\"traceEvents\":[\n") && advance(cursor) &&
           (matches(cursor, CHROME_PROCESS("*:[0-9]*")) ||
            matches(cursor, CHROME_PROCESS("*pid *")) || pfw_bytes_is(cursor->line, CHROME_END)) &&
           has_only_chrome_records(cursor);
}

static bool is_written_metadata(line_cursor *cursor)
{
    return matches(cursor, WRITTEN_METADATA("*") "*");
}

/* Calls the test with a cursor at the file's first line. */
static bool test_file(const char *path, bool (*test)(line_cursor *))
{
    line_cursor cursor = {0};
    struct stat status;
    pfw_error ignored;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    pfw_file_lines_open(&cursor.lines, path, (uint64_t)status.st_size);

    bool passes = pfw_file_lines_rewind(&cursor.lines, &ignored) == PFW_OK && advance(&cursor) &&
                  test(&cursor);
    pfw_file_lines_close(&cursor.lines);
    return passes;
}

bool pfw_is_whole_export(const char *path)
{
    return test_file(path, is_export);
}

bool pfw_begins_with_written_metadata(const char *path)
{
    return test_file(path, is_written_metadata);
}
