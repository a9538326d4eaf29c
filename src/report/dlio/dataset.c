#include "report/dlio/dataset.h"

#include <inttypes.h>
#include <math.h>

#include "base/c_locale.h"

/* The formats that DLIO's PyTorch loader reads. The last stands for every other ending. */
static const struct {
    const char *ending;
    const char *format;
} FORMATS[] = {
    {".npz", "npz"},   {".npy", "npy"}, {".h5", "hdf5"}, {".hdf5", "hdf5"}, {".jpg", "jpeg"},
    {".jpeg", "jpeg"}, {".png", "png"}, {".csv", "csv"}, {"", "npz"},
};

typedef struct {
    uint64_t files;
    double bytes;
} share;

static size_t format_of(const char *path)
{
    const char *ending = strrchr(path, '.');
    size_t at = 0;

    while (at + 1 < PFW_COUNT_OF(FORMATS) &&
           !(ending && pfw_bytes_is_any_case(pfw_bytes_of(ending), FORMATS[at].ending)))
        at++;
    return at;
}

/* The data set is the files of the ending that most bytes were read from. */
static pfw_status find_files(pfw_reporter *reporter, share *found, const char **format,
                             pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, pfw_reporter_roles(reporter, PFW_ROLE(READ)));
    share shares[PFW_COUNT_OF(FORMATS)] = {0};
    size_t largest = PFW_COUNT_OF(FORMATS) - 1;
    pfw_table *files;

    pfw_plan_filter(plan, pfw_expr_has(&reporter->tests, "file"));
    pfw_plan_filter(plan, pfw_expr_between(&reporter->tests, "size", 1, INT64_MAX));
    pfw_plan_group_by(plan, "file");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "size"});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &files, error));
    for (size_t row = 0; row < files->row_count; row++) {
        size_t at = format_of(pfw_texts_get(reporter->texts, pfw_cell_at(files, 0, row)).data);

        shares[at].files++;
        shares[at].bytes += pfw_reporter_real(reporter, pfw_cell_at(files, 1, row));
    }
    for (size_t at = 0; at < PFW_COUNT_OF(FORMATS); at++)
        largest = shares[at].bytes > shares[largest].bytes ? at : largest;
    *found = shares[largest];
    *format = FORMATS[largest].format;

    /* Most aggregated rows name no file. */
    if (reporter->left_out > 0 || found->files == 0)
        *found = (share){0, pfw_reporter_real(reporter, pfw_role_total(reporter, PFW_ROLE(READ),
                                                                       PFW_TOTAL_BYTES))};
    return PFW_OK;
}

/* DLIO reads each sample once an epoch, so its files must hold as many as the job loaded. */
static void fit_files(pfw_reporter *reporter, const pfw_training *training, uint64_t traced_files,
                      pfw_dataset *dataset)
{
    uint64_t samples = training->steps * training->batch_size * training->ranks;
    uint64_t files = traced_files ? traced_files : samples;

    dataset->samples_per_file = PFW_MAX((samples + files / 2) / files, 1);
    dataset->files = PFW_MAX((samples - 1) / dataset->samples_per_file + 1,
                             dataset->samples_per_file == 1 ? files : 0);
    if (traced_files == 0)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "the trace does not name the files read, so each sample gets one");
    if (dataset->samples_per_file > 1 && strcmp(dataset->format, "hdf5") != 0) {
        dataset->format = "hdf5";
        pfw_reporter_note(
            reporter, PFW_NOTE_METHOD,
            "The job loads about %" PRIu64 " samples an epoch from each of its %" PRIu64
            " files. The format is hdf5, as DLIO would read a whole file of its other "
            "formats for each sample.",
            dataset->samples_per_file, files);
    }
}

static uint64_t bytes_each(double bytes, size_t count)
{
    return count > 0 ? (uint64_t)fmin(round(bytes / (double)count), 0x1p62) : 0;
}

pfw_status pfw_dataset_choose(pfw_reporter *reporter, const pfw_traced_loop *loop,
                              pfw_dataset *dataset, pfw_error *error)
{
    uint64_t left_out = reporter->left_out;
    share found;

    reporter->left_out = 0;
    PFW_TRY(find_files(reporter, &found, &dataset->format, error));
    reporter->left_out += left_out;
    fit_files(reporter, &loop->training, found.files, dataset);

    pfw_cell written = pfw_role_total(reporter, PFW_ROLE(WRITE), PFW_TOTAL_BYTES);

    dataset->sample_bytes = bytes_each(found.bytes, loop->samples);
    dataset->checkpoint_bytes =
        bytes_each(pfw_reporter_real(reporter, written), loop->all_captures);
    if (dataset->sample_bytes == 0)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no read has a size, so the record length is DLIO's default; set it, "
                          "or " PFW_RECORD_ARGUMENTS);
    if (loop->captures > 0 && dataset->checkpoint_bytes == 0)
        pfw_reporter_note(
            reporter, PFW_NOTE_WARNING,
            "no write has a size, so the model size of a checkpoint is DLIO's default");
    return PFW_OK;
}
