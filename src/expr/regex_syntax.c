#include "expr/regex_syntax.h"

/* Of parentheses, and of repeats of a repeat. */
enum {
    MAX_NESTING = 32
};

typedef struct {
    pfw_bytes rest;
    pfw_buffer *out;
    unsigned depth;
    pfw_error *error;
    /* Outside parentheses: the last run of plain bytes, and the longest. */
    pfw_buffer run;
    pfw_buffer *required;
    bool has_choice;
} translator;

static pfw_status translate_choice(translator *in);

static pfw_status refuse(translator *in, const char *fault)
{
    return pfw_fail(in->error, PFW_USAGE, PFW_NOT_A_REGEX "%s", fault);
}

static bool is_next(const translator *in, const char *any_of)
{
    return in->rest.length && in->rest.data[0] && strchr(any_of, in->rest.data[0]);
}

static char next(translator *in)
{
    char byte = in->rest.data[0];

    in->rest = pfw_bytes_after(in->rest, 1);
    return byte;
}

static bool copy_if(translator *in, const char *any_of)
{
    bool is_there = is_next(in, any_of);

    if (is_there)
        pfw_buffer_add_byte(in->out, next(in));
    return is_there;
}

static void write_literal(translator *in, char byte)
{
    pfw_buffer_format(in->out, "\\x%02x", (unsigned char)byte);
}

static void end_run(translator *in)
{
    if (in->run.length > in->required->length) {
        in->required->length = 0;
        pfw_buffer_add(in->required, pfw_buffer_bytes(&in->run));
    }
    in->run.length = 0;
}

/* A byte that is an atom by itself. */
static void translate_byte(translator *in, char byte)
{
    write_literal(in, byte);
    if (!in->depth && !is_next(in, "*+?{"))
        pfw_buffer_add_byte(&in->run, byte);
}

/* [:alpha:], or a character written as [.c.] or [=c=]. */
static pfw_status translate_class(translator *in)
{
    const char closing[] = {in->rest.data[1], ']'};
    pfw_bytes name = pfw_bytes_after(in->rest, 2);
    const char *end = memmem(name.data, name.length, closing, sizeof closing);

    if (!end)
        return refuse(in, "a class such as [:alpha:] is not closed");
    name.length = (size_t)(end - name.data);
    in->rest = pfw_bytes_after(in->rest, name.length + 4);

    if (closing[0] != ':' && name.length == 1)
        write_literal(in, name.data[0]);
    else if (closing[0] == ':' && strspn(name.data, "abcdefghijklmnopqrstuvwxyz") == name.length)
        pfw_buffer_format(in->out, "[:%.*s:]", (int)name.length, name.data);
    else
        return refuse(in, "unknown class");
    return PFW_OK;
}

/* A backslash is itself here, and so is a ] that comes first. */
static pfw_status translate_bracket(translator *in)
{
    copy_if(in, "^");
    if (is_next(in, "]"))
        write_literal(in, next(in));

    while (!copy_if(in, "]")) {
        if (!in->rest.length)
            return refuse(in, "a [ is not closed");
        if (pfw_bytes_starts_with(in->rest, "[:") || pfw_bytes_starts_with(in->rest, "[.") ||
            pfw_bytes_starts_with(in->rest, "[="))
            PFW_TRY(translate_class(in));
        else if (!copy_if(in, "-"))
            write_literal(in, next(in));
    }
    return PFW_OK;
}

static pfw_status translate_escape(translator *in)
{
    static const struct {
        char letter;
        const char *meaning;
    } escapes[] = {
        {'w', "\\w"},        {'W', "\\W"},         {'s', "\\s"}, {'S', "\\S"},
        {'d', "\\d"},        {'D', "\\D"},         {'b', "\\b"}, {'B', "\\B"},
        {'<', "\\b(?=\\w)"}, {'>', "\\b(?<=\\w)"}, {'`', "\\A"}, {'\'', "\\z"},
    };

    if (!in->rest.length)
        return refuse(in, "it ends in a backslash");
    if (is_next(in, "123456789"))
        return refuse(in, "it has a back-reference");

    char letter = next(in);

    for (size_t at = 0; at < PFW_COUNT_OF(escapes); at++) {
        if (escapes[at].letter == letter) {
            pfw_buffer_add_text(in->out, escapes[at].meaning);
            return PFW_OK;
        }
    }
    translate_byte(in, letter);
    return PFW_OK;
}

static pfw_status translate_group(translator *in)
{
    if (++in->depth > MAX_NESTING)
        return refuse(in, "parentheses nest at most 32 deep");
    PFW_TRY(translate_choice(in));
    in->depth--;
    return copy_if(in, ")") ? PFW_OK : refuse(in, "a ( is not closed");
}

static pfw_status translate_atom(translator *in)
{
    if (is_next(in, "*+?{"))
        return refuse(in, "a repeat follows nothing; any text is .*");
    if (copy_if(in, "("))
        return translate_group(in);
    if (copy_if(in, "["))
        return translate_bracket(in);
    if (copy_if(in, "."))
        return PFW_OK;

    char byte = next(in);

    if (byte == '\\')
        return translate_escape(in);
    translate_byte(in, byte);
    return PFW_OK;
}

static bool copy_digits(translator *in)
{
    size_t before = in->rest.length;

    while (copy_if(in, "0123456789"))
        continue;
    return in->rest.length < before;
}

static pfw_status translate_repeat(translator *in)
{
    if (!copy_if(in, "{")) {
        pfw_buffer_add_byte(in->out, next(in));
        return PFW_OK;
    }
    if (is_next(in, ","))
        pfw_buffer_add_byte(in->out, '0');

    bool has_count = is_next(in, ",") || copy_digits(in);

    if (copy_if(in, ","))
        copy_digits(in);
    if (!has_count || !copy_if(in, "}"))
        return refuse(in, "a { starts no repeat such as {2,5}; write \\{ for itself");
    return PFW_OK;
}

/* An atom and its repeats. a+? is (a+)? to POSIX, but a lazy a+ to PCRE2. */
static pfw_status translate_piece(translator *in)
{
    size_t start = in->out->length;
    size_t run_length = in->run.length;

    PFW_TRY(translate_atom(in));
    if (in->run.length == run_length)
        end_run(in);
    for (unsigned repeats = 0; is_next(in, "*+?{"); repeats++) {
        if (repeats > MAX_NESTING)
            return refuse(in, "repeats nest at most 32 deep");
        if (repeats) {
            pfw_buffer_insert(in->out, start, PFW_LITERAL("(?:"));
            pfw_buffer_add_byte(in->out, ')');
        }
        PFW_TRY(translate_repeat(in));
    }
    return PFW_OK;
}

/* A ) that closes nothing is itself. */
static pfw_status translate_choice(translator *in)
{
    while (in->rest.length && !(in->depth && is_next(in, ")"))) {
        in->has_choice |= !in->depth && is_next(in, "|");
        if (!copy_if(in, "|^$"))
            PFW_TRY(translate_piece(in));
    }
    return PFW_OK;
}

pfw_status pfw_regex_translate(pfw_bytes pattern, pfw_buffer *out, pfw_buffer *required,
                               pfw_error *error)
{
    translator in = {.rest = pattern, .out = out, .error = error, .required = required};
    pfw_status status = translate_choice(&in);

    end_run(&in);
    if (in.has_choice)
        required->length = 0;
    if (status == PFW_OK && (!pfw_buffer_string(out) || in.run.failed || required->failed))
        status = pfw_fail_memory(error);
    pfw_buffer_free(&in.run);
    return status;
}
