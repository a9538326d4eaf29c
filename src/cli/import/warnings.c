#include "cli/import/commands.h"
#include "cli/remarks.h"

typedef struct {
    const char *path;
    pfw_warning_visitor *visit;
    void *context;
} warning_target;

static void warn_of(const warning_target *to, uint64_t count, const char *noun, const char *rest)
{
    pfw_buffer text = {0};

    pfw_count_describe(&text, count, noun);
    pfw_buffer_format(&text, " %s", rest);
    if (count && pfw_buffer_string(&text))
        to->visit(to->context, to->path, text.data);
    pfw_buffer_free(&text);
}

void pfw_import_warnings(const pfw_import_result *result, pfw_warning_visitor *visit, void *context)
{
    const pfw_import_stats *stats = result->stats;
    warning_target to = {result->path, visit, context};

    warn_of(&to, stats->unclosed, "unclosed begin", "kept, with args.unclosed and no dur");
    warn_of(&to, stats->unopened, "end", "without a begin left out");
    if (stats->lacks_labels)
        visit(context, to.path, "has no .pcf beside it, so numbers stand for its labels");
}
