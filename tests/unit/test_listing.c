#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "trace/listing.h"

#define LISTED(...) listed((const char *[]){__VA_ARGS__, NULL})

static char scratch[64];
static pfw_error notices;
static pfw_error result;

static int enter_scratch(void **state)
{
    (void)state;
    snprintf(scratch, sizeof scratch, "/tmp/pfw-listing-XXXXXX");
    umask(022);
    return !mkdtemp(scratch) || chmod(scratch, 0755) || chdir(scratch) || unsetenv("PFW_RUN");
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int leave_scratch(void **state)
{
    (void)state;
    return chdir("/") || nftw(scratch, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

/* Makes "folder/", "file" and "link>target", given with bars between them. */
static void make(const char *tree)
{
    char *copy = strdup(tree);

    for (char *path = strtok(copy, "|"); path; path = strtok(NULL, "|")) {
        char *arrow = strchr(path, '>');

        if (arrow) {
            *arrow = '\0';
            assert_int_equal(symlink(arrow + 1, path), 0);
        } else if (path[strlen(path) - 1] == '/') {
            assert_int_equal(mkdir(path, 0755), 0);
        } else {
            write_file(path, "");
        }
    }
    free(copy);
}

static void note(void *context, const char *line)
{
    (void)context;
    pfw_error_format(&notices, "%s%s\n", notices.message, line);
}

static pfw_status list(pfw_listing *listing, const char *const *paths)
{
    const pfw_run_options options = {.notice = note, .threads = 2};
    size_t count = 0;

    while (paths[count])
        count++;
    notices.message[0] = '\0';
    PFW_TRY(pfw_listing_open(listing, paths, count, &result));
    PFW_TRY(pfw_listing_walk_folders(listing, &options, &result));
    return pfw_listing_finish(listing, &options, &(pfw_twin_cache){0}, &result);
}

/* The paths, with = before a repeat and ! before a failure; or else the error. */
static const char *listed(const char *const *paths)
{
    pfw_listing listing = {0};

    if (list(&listing, paths) == PFW_OK) {
        result.message[0] = '\0';
        for (size_t number = 0; number < listing.folders.count; number++) {
            const pfw_trace_folder *folder = &listing.folders.items[number];

            for (size_t at = 0; at < folder->files.count; at++) {
                const pfw_listed_file *file = &folder->files.items[at];
                const char *mark = file->is_repeat ? "=" : "";

                pfw_error_format(&result, "%s%s%s%s|", result.message, file->failure ? "!" : mark,
                                 folder->prefix, file->name);
            }
        }
    }
    pfw_listing_close(&listing);
    return result.message;
}

static void folders_are_searched_for_traces(void **state)
{
    (void)state;
    make("r/|r/b.pfw|r/a b.c.PFW.Gz|r/notes.txt|r/._b.pfw|r/d.pfw/|r/d.pfw/e.pfw|r/.old/|"
         "r/.old/f.pfw|r/split/|r/split/g.pfw");
    assert_string_equal(LISTED("r"), "r/a b.c.PFW.Gz|r/b.pfw|r/d.pfw/e.pfw|r/split/g.pfw|");
    make("r/.dftindex/");
    assert_string_equal(LISTED("r/", "r/notes.txt"),
                        "r/a b.c.PFW.Gz|r/b.pfw|r/d.pfw/e.pfw|r/notes.txt|");
    assert_string_equal(LISTED("r/split", "r/.old"), "r/split/g.pfw|r/.old/f.pfw|");
}

static void a_file_is_read_once(void **state)
{
    (void)state;
    make("r/|r/s/|r/s/x.pfw|r/a.pfw>s/x.pfw|r/again>s|r/loop>.|r/up>..|beside.pfw|alias>r");
    assert_int_equal(link("r/s/x.pfw", "r/z.pfw"), 0);
    assert_string_equal(LISTED("r", "alias", "./r/s/.."), "r/s/x.pfw|");
    assert_string_equal(LISTED("r/s", "r"), "r/s/x.pfw|=r/s/x.pfw|");
    assert_string_equal(LISTED("beside.pfw", "./beside.pfw"), "beside.pfw|");
}

static void links_lead_out_of_a_run(void **state)
{
    (void)state;
    make("r/|far/|far/x.pfw|r/b>../far|r/a>../far|far/back>../r|r/gone.pfw>nowhere|r/gone>nowhere|"
         "r/self.pfw>self.pfw");
    assert_string_equal(LISTED("r"), "r/a/x.pfw|!r/gone.pfw|!r/self.pfw|");
}

static void of_equal_twins_the_plain_one_is_read(void **state)
{
    (void)state;
    make("r/|r/s/|r/s/x.pfw|r/s/x.pfw.gz|r/x.pfw.gz|r/y.pfw.gz>s/x.pfw.gz");
    assert_string_equal(LISTED("r"), "r/s/x.pfw|r/x.pfw.gz|");
    assert_string_equal(notices.message,
                        "r/s/x.pfw.gz is left out: the .pfw beside it holds all of its lines\n");
    assert_string_equal(LISTED("r/s/x.pfw.gz", "r"), "r/s/x.pfw|r/x.pfw.gz|");
    assert_string_equal(LISTED("r/s/x.pfw.gz", "r/s/x.pfw"), "r/s/x.pfw|");
    assert_string_equal(LISTED("r/s/x.pfw.gz"), "r/s/x.pfw.gz|");
    make("t/|t/x.pfw.gz|t/x.pfw>x.pfw.gz");
    assert_string_equal(LISTED("t"), "t/x.pfw.gz|");
}

static void a_fifo_is_never_opened(void **state)
{
    (void)state;
    make("r/");
    assert_int_equal(mkfifo("r/pipe.pfw", 0644), 0);
    assert_non_null(strstr(LISTED("r"), "no traces"));
    make("r/x.pfw");
    assert_string_equal(LISTED("r"), "r/x.pfw|");
    assert_non_null(strstr(notices.message, "r/pipe.pfw is not a regular file"));
    assert_string_equal(LISTED("r/pipe.pfw", "r/x.pfw"), "!r/pipe.pfw|r/x.pfw|");
    assert_non_null(strstr(LISTED("r/pipe.pfw"), "r/pipe.pfw: is not a regular file"));
}

static void an_unreadable_folder_is_a_failed_file(void **state)
{
    bool is_root = geteuid() == 0;

    (void)state;
    make("r/|r/x.pfw|r/shut/");
    assert_int_equal(chmod("r/shut", 0), 0);
    if (is_root)
        assert_int_equal(seteuid(65534), 0);
    assert_string_equal(LISTED("r"), "!r/shut|r/x.pfw|");
    assert_string_equal(LISTED("r/shut"), "r/shut: cannot read this folder: Permission denied");
    if (is_root)
        assert_int_equal(seteuid(0), 0);
    assert_int_equal(chmod("r/shut", 0755), 0);
}

static void readers_must_pass_every_folder(void **state)
{
    static const mode_t expected[] = {S_IRGRP | S_IROTH, S_IRGRP, 0, 0};
    pfw_listing listing = {0};

    (void)state;
    make("r/|r/a.pfw|r/b/|r/b/x.pfw|r/c/|r/c/open/|r/c/open/x.pfw|far.pfw|r/d.pfw>../far.pfw");
    assert_int_equal(chmod("r/b", 0750) | chmod("r/c", 0700), 0);
    assert_int_equal(list(&listing, (const char *[]){"r", NULL}), PFW_OK);
    assert_int_equal(listing.folders.items[0].files.count, PFW_COUNT_OF(expected));
    for (size_t at = 0; at < PFW_COUNT_OF(expected); at++)
        assert_int_equal(listing.folders.items[0].files.items[at].readers, expected[at]);
    pfw_listing_close(&listing);
}

static void what_is_missing_is_said(void **state)
{
    (void)state;
    make("x.pfw|empty/");
    assert_string_equal(LISTED("no/such"), "no/such: No such file or directory");
    assert_string_equal(LISTED("x.pfw", "typo/"), "!typo/|x.pfw|");
    assert_string_equal(LISTED("empty"),
                        "empty: no traces (*.pfw or *.pfw.gz) in this folder or below it");
    assert_string_equal(LISTED("empty", "x.pfw"), "x.pfw|");
    assert_non_null(strstr(notices.message, "empty: no traces"));
}

static void the_default_run_is_found_in_order(void **state)
{
    (void)state;
    assert_non_null(strstr(LISTED(NULL), "holds no *.pfw"));
    make("a/|a/x.pfw|b/|b/y.pfw|c/");
    assert_non_null(strstr(LISTED(NULL), "Candidates here:\n  a/\n  b/"));
    make("b/.pfw-index/|latest>b");
    assert_string_equal(LISTED(NULL), "b/y.pfw|");
    make("a/.pfw-index/");
    assert_non_null(strstr(LISTED(NULL), "Candidates here:"));
    make("z.pfw");
    assert_string_equal(LISTED(NULL), "a/x.pfw|b/y.pfw|z.pfw|");
    setenv("PFW_RUN", "a", 1);
    assert_string_equal(LISTED(NULL), "a/x.pfw|");
    setenv("PFW_RUN", "gone", 1);
    assert_string_equal(LISTED(NULL), "PFW_RUN=gone: No such file or directory");
}

static void a_large_folder_is_shared_between_threads(void **state)
{
    pfw_listing listing = {0};
    char name[32];

    (void)state;
    for (int number = 0; number < 1100; number++) {
        snprintf(name, sizeof name, "%04d.pfw", number);
        write_file(name, "ab");
    }
    assert_int_equal(list(&listing, (const char *[]){".", NULL}), PFW_OK);
    assert_int_equal(listing.folders.items[0].files.count, 1100);
    for (int number = 0; number < 1100; number++) {
        snprintf(name, sizeof name, "%04d.pfw", number);
        assert_string_equal(listing.folders.items[0].files.items[number].name, name);
        assert_int_equal(listing.folders.items[0].files.items[number].stamp.size, 2);
    }
    pfw_listing_close(&listing);
}

int main(void)
{
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(folders_are_searched_for_traces),
        IN_SCRATCH(a_file_is_read_once),
        IN_SCRATCH(links_lead_out_of_a_run),
        IN_SCRATCH(of_equal_twins_the_plain_one_is_read),
        IN_SCRATCH(a_fifo_is_never_opened),
        IN_SCRATCH(an_unreadable_folder_is_a_failed_file),
        IN_SCRATCH(readers_must_pass_every_folder),
        IN_SCRATCH(what_is_missing_is_said),
        IN_SCRATCH(the_default_run_is_found_in_order),
        IN_SCRATCH(a_large_folder_is_shared_between_threads),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
