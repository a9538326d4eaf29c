#include "paraver/header.h"

#include "paraver/digits.h"
#include "paraver/line.h"

/* The line ends in zeros, which match nothing. */
typedef struct {
    const char *at;
    const char *expected; /* at the first fault, after which at stays */
} scanner;

static bool accepts(scanner *in, const char *text)
{
    if (in->expected || strncmp(in->at, text, strlen(text)) != 0)
        return false;
    in->at += strlen(text);
    return true;
}

static void require(scanner *in, bool is_met, const char *expected)
{
    if (!is_met && !in->expected)
        in->expected = expected;
}

/* The counts are small enough for any sum of them to fit. */
static uint64_t take_number(scanner *in, uint64_t limit, const char *expected)
{
    uint64_t value = 0;
    const char *end = in->expected ? NULL : pfw_prv_digits_read(in->at, &value);

    require(in, end && value < limit, expected);
    if (in->expected)
        return 0;
    in->at = end;
    return value;
}

static uint64_t take_count(scanner *in, const char *expected)
{
    return take_number(in, UINT32_MAX, expected);
}

static void take_end(scanner *in, pfw_prv_header *header)
{
    const char *date_end = strstr(in->at, "):");

    require(in, date_end != NULL, "a date in brackets, and a colon");
    if (date_end)
        in->at = date_end + 2;

    header->end_digits.data = in->at;
    header->end = take_number(in, PFW_PRV_TIME_LIMIT, "the end time, below 2^62");
    header->end_digits.length = (size_t)(in->at - header->end_digits.data);

    header->unit_ns = 1000;
    if (accepts(in, "_ns"))
        header->unit_ns = 1;
    else if (accepts(in, "_ms"))
        header->unit_ns = 1000000;
    else
        accepts(in, "_us");
    require(in, accepts(in, ":"), "_ns, _us, _ms or a colon");
}

static void take_nodes(scanner *in, pfw_prv_header *header)
{
    uint64_t listed = 0;

    header->node_count = take_count(in, "the number of nodes");
    if (accepts(in, "(") && !accepts(in, ")")) {
        do {
            header->cpu_count += take_count(in, "a node's number of CPUs");
            listed++;
        } while (accepts(in, ","));
        require(in, listed == header->node_count || header->node_count == 0,
                "a number of CPUs for each node");
        require(in, accepts(in, ")"), "a comma or a closing bracket");
    }
    require(in, accepts(in, ":"), "a colon");
}

/* Whether a comma and a number are followed by a bracket, which a count of communicators is not. */
static bool starts_application(const scanner *in)
{
    return in->at[0] == ',' && in->at[1 + strspn(in->at + 1, "0123456789")] == '(';
}

/* False if memory is short. */
static bool take_application(scanner *in, pfw_prv_header *header, uint64_t *threads)
{
    /* Paraver's own cutter puts commas between them. */
    require(in, accepts(in, ":") || (header->applications.count && accepts(in, ",")),
            "a colon, and another application");

    pfw_prv_application application = {header->tasks.count, take_count(in, "the number of tasks")};
    require(in, accepts(in, "("), "an opening bracket");
    do {
        pfw_prv_task task = {take_count(in, "a task's number of threads"), 0, *threads};

        require(in, accepts(in, ":"), "a colon, and the task's node");
        task.node = take_count(in, "the task's node");
        *threads += task.thread_count;
        if (!PFW_PUSH(header->tasks, task))
            return false;
    } while (accepts(in, ","));

    require(in, header->tasks.count - application.first_task == application.task_count,
            "THREADS:NODE for each task");
    require(in, accepts(in, ")"), "a comma or a closing bracket");
    if (!starts_application(in) && accepts(in, ","))
        take_count(in, "the number of communicators");
    return PFW_PUSH(header->applications, application);
}

pfw_status pfw_prv_header_parse(pfw_bytes line, const char *path, pfw_prv_header *header,
                                pfw_error *error)
{
    uint64_t threads = 0;

    if (!pfw_bytes_starts_with(line, "#Paraver"))
        return pfw_fail(error, PFW_BAD_INPUT,
                        "%s:1: not a Paraver trace: it does not begin with #Paraver", path);
    if (pfw_prv_has_bare_returns(line))
        return pfw_fail(error, PFW_BAD_INPUT, "%s:1: " PFW_PRV_BARE_RETURNS, path);
    pfw_buffer_add(&header->line, line);
    PFW_TRY(pfw_buffer_status(&header->line, error));
    memset(header->line.data + line.length, 0, PFW_BUFFER_SLACK);

    scanner in = {header->line.data, NULL};
    take_end(&in, header);
    take_nodes(&in, header);
    for (uint64_t left = take_count(&in, "the number of applications"); left && !in.expected;
         left--)
        if (!take_application(&in, header, &threads))
            return pfw_fail_memory(error);
    require(&in, in.at == header->line.data + line.length, "the end of the line");

    if (in.expected)
        return pfw_fail(error, PFW_BAD_INPUT, "%s:1: bad header at column %td: expected %s", path,
                        in.at - header->line.data + 1, in.expected);
    return PFW_OK;
}

void pfw_prv_header_free(pfw_prv_header *header)
{
    pfw_buffer_free(&header->line);
    free(header->applications.items);
    free(header->tasks.items);
    *header = (pfw_prv_header){0};
}
