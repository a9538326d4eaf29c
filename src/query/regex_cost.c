#include "query/regex_cost.h"

#include <ctype.h>

#include "base/bytes.h"

enum {
    MAX_SIZE = 1000,
    MAX_DEPTH = 32,
    MAX_EMPTY_WAYS = 8,
    UNBOUNDED = -1
};

/* What regcomp will make of a part of the pattern. */
typedef struct {
    long size;       /* items, with each repeat written out */
    long empty_ways; /* paths through it that take no text */
} cost;

typedef struct {
    const char *at;
    unsigned depth;
    const char *fault;
} reader;

static cost read_choice(reader *in);

/* Stops the reading. */
static cost refuse(reader *in, const char *fault)
{
    if (!in->fault)
        in->fault = fault;
    in->at = "";
    return (cost){0};
}

static cost checked(reader *in, cost part)
{
    if (part.size > MAX_SIZE)
        return refuse(in, "is too large: the limit is 1000 items, with repeats written out");
    if (part.empty_ways > MAX_EMPTY_WAYS)
        return refuse(in, "can match nothing in too many ways; simplify it");
    return part;
}

static void skip_bracket(reader *in)
{
    in->at += *in->at == '^';
    in->at += *in->at == ']';
    while (*in->at && *in->at != ']') {
        const char closing[] = {in->at[1], ']', '\0'};
        bool is_class = in->at[0] == '[' && in->at[1] && strchr(":.=", in->at[1]);
        const char *end = is_class ? strstr(in->at + 2, closing) : NULL;

        in->at = end ? end + 2 : in->at + 1;
    }
    in->at += *in->at == ']';
}

static cost read_escape(reader *in)
{
    char letter = *in->at;

    if (!letter)
        return (cost){1, 0};
    in->at++;
    if (letter >= '1' && letter <= '9')
        return refuse(in, "has a back-reference, which extended regexes lack");
    if (letter == 'd' || letter == 'D')
        return refuse(in, "has \\d, which extended regexes lack; write [0-9]");
    if (letter == 'b' || letter == 'B')
        return (cost){2, 2}; /* each is a choice of two anchors */
    return (cost){1, strchr("<>`'", letter) != NULL};
}

static cost read_group(reader *in)
{
    if (++in->depth > MAX_DEPTH)
        return refuse(in, "nests too deeply: the limit is 32");

    cost inner = read_choice(in);

    in->depth--;
    in->at += *in->at == ')';
    inner.size++;
    return inner;
}

static cost read_atom(reader *in)
{
    char letter = *in->at++;

    if (letter == '(')
        return read_group(in);
    if (letter == '\\')
        return read_escape(in);
    if (letter == '[')
        skip_bracket(in);
    return (cost){1, letter == '^' || letter == '$'};
}

static long read_bound(reader *in, long absent)
{
    long bound = isdigit((unsigned char)*in->at) ? 0 : absent;

    for (; isdigit((unsigned char)*in->at); in->at++)
        bound = PFW_MIN(bound * 10 + (*in->at - '0'), MAX_SIZE + 1);
    return bound;
}

static cost read_repeat(reader *in, cost atom)
{
    char letter = *in->at++;
    long least = letter == '+';
    long most = letter == '?' ? 1 : UNBOUNDED;

    if (letter == '{') {
        least = most = read_bound(in, 0);
        if (*in->at == ',') {
            in->at++;
            most = read_bound(in, UNBOUNDED);
        }
        if (*in->at++ != '}')
            return refuse(in, "has a { that starts no repeat such as {2,5}; write \\{ for itself");
    }
    if (atom.empty_ways && most != 1)
        return refuse(in, "repeats a part that can match nothing; write a* for (a*)*");

    long copies = most == UNBOUNDED ? least + 1 : PFW_MAX(most, 1);

    return (cost){atom.size * copies + 1, atom.empty_ways + (least == 0)};
}

static cost read_sequence(reader *in)
{
    cost whole = {0, 1};
    long recent_ways = 1; /* through the pieces since the last that needs text */

    while (*in->at && *in->at != '|' && (*in->at != ')' || in->depth == 0)) {
        cost piece = read_atom(in);

        while (*in->at && strchr("*+?{", *in->at))
            piece = checked(in, read_repeat(in, piece));

        recent_ways = piece.empty_ways ? recent_ways * piece.empty_ways : 1;
        recent_ways = checked(in, (cost){0, recent_ways}).empty_ways;
        whole = checked(in, (cost){whole.size + piece.size, whole.empty_ways * piece.empty_ways});
    }
    return whole;
}

static cost read_choice(reader *in)
{
    cost whole = read_sequence(in);

    while (*in->at == '|') {
        in->at++;

        cost branch = read_sequence(in);

        whole =
            checked(in, (cost){whole.size + branch.size + 1, whole.empty_ways + branch.empty_ways});
    }
    return whole;
}

pfw_status pfw_regex_check_cost(const char *pattern, pfw_error *error)
{
    reader in = {.at = pattern};

    read_choice(&in);
    return in.fault ? pfw_fail(error, PFW_USAGE, "this regex %s", in.fault) : PFW_OK;
}
