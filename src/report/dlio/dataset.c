#include "report/dlio/dataset.h"

#include <inttypes.h>
#include <math.h>

#include "report/dlio/loop_tests.h"

enum {
    DEFAULT_RECORD_BYTES = 65536 /* DLIO's own */
};

/* The data set may hold so many times the samples of an epoch, for its files to match in number. */
static const double MOST_EXCESS = 1.25;

/* The formats that DLIO's PyTorch loader reads. Other endings are taken together, as npz. */
#define FORMAT_OF_FILE                                                                             \
    "format=if(lower(ext) in (h5, hdf5), \"hdf5\", if(lower(ext) in (jpg, jpeg), \"jpeg\", "       \
    "if(lower(ext) in (npz, npy, png, csv), lower(ext))))"

typedef struct {
    const char *format;
    uint64_t files; /* 0 if the trace does not name them */
    double bytes;
} traced_files;

/* Those of the format that most bytes were read from. */
static pfw_status ask_files(pfw_reporter *reporter, const pfw_expression *reads,
                            traced_files *found, pfw_error *error)
{
    pfw_table *largest;

    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(
            pfw_reporter_plan(reporter, reads),
            {.where = "has(file) and size > 0", .group_by = "file", .aggregates = "sum:size"},
            {.group_by = FORMAT_OF_FILE,
             .aggregates = "bytes=sum(sum_size),count",
             .limited = true,
             .limit = 1}),
        &largest, error));
    if (largest->row_count == 0)
        return PFW_OK;
    if (pfw_cell_at(largest, 0, 0) != PFW_MISSING)
        found->format = pfw_reporter_shown(reporter, largest, 0, 0);
    found->bytes = pfw_reporter_real(reporter, pfw_cell_at(largest, 1, 0));
    found->files = (uint64_t)pfw_cell_at(largest, 2, 0);
    return PFW_OK;
}

/* The reads inside items, or if other threads read for them, all. */
static pfw_status find_files(pfw_reporter *reporter, const pfw_trainers *trainers,
                             traced_files *found, pfw_error *error)
{
    const pfw_expression *reads = pfw_reporter_roles(reporter, PFW_ROLE(READ));
    uint64_t left_out = reporter->left_out;

    *found = (traced_files){.format = "npz"};
    PFW_TRY(pfw_reporter_keep_single(reporter, reporter->options->selection, &reads, error));
    reads = pfw_trainers_loading(reporter, trainers, reads);

    const pfw_expression *in_items = pfw_loop_inside(reporter, PFW_ROLE(ITEM));

    PFW_TRY(ask_files(reporter, pfw_expr_and(&reporter->tests, reads, in_items), found, error));
    if (found->files == 0)
        PFW_TRY(ask_files(reporter, reads, found, error));

    /* Most aggregated rows name no file. */
    if (reporter->left_out > left_out || found->files == 0) {
        found->files = 0;
        found->bytes =
            pfw_reporter_real(reporter, pfw_role_total(reporter, PFW_ROLE(READ), PFW_TOTAL_BYTES));
    }
    reporter->left_out = left_out;
    return PFW_OK;
}

/* The fewest files that hold the samples, of which DLIO uses all. 2.0.0 gives each rank its share
 * of the samples rounded up, so the last rank reads past their end unless they divide evenly. The
 * main branch rounds the files down to a multiple of samples a file, batch size and ranks. */
static uint64_t files_for(pfw_dlio_dialect dialect, const pfw_training *training, uint64_t samples,
                          uint64_t per_file)
{
    uint64_t files = (samples + per_file - 1) / per_file;
    uint64_t multiple = per_file * training->batch_size * training->ranks;

    if (dialect != PFW_DIALECT_RELEASE)
        return (files + multiple - 1) / multiple * multiple;
    while (files * per_file % training->ranks != 0)
        files++;
    return files;
}

static double times_apart(uint64_t a, uint64_t b)
{
    return (double)PFW_MAX(a, b) / (double)PFW_MIN(a, b);
}

/* DLIO reads each sample once an epoch, so its files must hold as many as the job loaded. */
static void fit_files(pfw_dlio_dialect dialect, const pfw_training *training, uint64_t traced,
                      pfw_dataset *dataset)
{
    uint64_t samples = training->steps * training->batch_size * training->ranks;

    dataset->samples_per_file = 1;
    dataset->files = files_for(dialect, training, PFW_MAX(samples, traced), 1);
    dataset->shuffles = traced > samples;
    for (uint64_t per_file = 2; traced > 0 && per_file <= samples / traced + 1; per_file++) {
        uint64_t files = files_for(dialect, training, samples, per_file);

        if ((double)files * (double)per_file <= MOST_EXCESS * (double)samples &&
            times_apart(files, traced) < times_apart(dataset->files, traced)) {
            dataset->files = files;
            dataset->samples_per_file = per_file;
        }
    }
}

/* DLIO's samples are square, and it rounds their side down, also where up is nearer. */
static uint64_t record_bytes(uint64_t sample_bytes)
{
    uint64_t side = (uint64_t)round(sqrt((double)sample_bytes));

    return sample_bytes ? PFW_MAX(sample_bytes, side * side) : DEFAULT_RECORD_BYTES;
}

static void note_files(pfw_reporter *reporter, const traced_files *found,
                       const pfw_dataset *dataset)
{
    if (found->files == 0)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "the trace does not name the files read, so each sample gets one");
    else if (found->files != dataset->files)
        pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                          "The job read %" PRIu64 " %s. The workload has %" PRIu64 " of %" PRIu64
                          " %s, as DLIO reads each sample once an epoch, in equal shares.",
                          found->files, pfw_plural((int64_t)found->files, "file", "files"),
                          dataset->files, dataset->samples_per_file,
                          pfw_plural((int64_t)dataset->samples_per_file, "sample", "samples"));
    if (strcmp(dataset->format, found->format) != 0)
        pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                          "The format is hdf5, as DLIO would read a whole file of its other "
                          "formats for each sample.");
    if (dataset->sample_bytes == 0)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no read has a size, so the record length is DLIO's default; set it, "
                          "or " PFW_RECORD_ARGUMENTS);
}

pfw_status pfw_dataset_choose(pfw_reporter *reporter, pfw_dlio_dialect dialect,
                              const pfw_traced_loop *loop, pfw_dataset *dataset, pfw_error *error)
{
    traced_files found;

    PFW_TRY(find_files(reporter, &loop->trainers, &found, error));
    fit_files(dialect, &loop->training, found.files, dataset);
    dataset->format = dataset->samples_per_file > 1 ? "hdf5" : found.format;
    dataset->sample_bytes = pfw_bytes_each(found.bytes, loop->samples);
    dataset->record_bytes = record_bytes(dataset->sample_bytes);
    note_files(reporter, &found, dataset);
    return PFW_OK;
}
