/* Which files are one sample, and what a request makes of them. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/samples/samples.h"
#include "tests/unit/support.h"

static unsigned n_warnings;

static void count_warning(void *user, seine_severity severity, const char *text) {
    (void)user, (void)text;
    n_warnings += severity == SEINE_WARNING;
}

static FILE *create(const char *path) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = strndup(path, (size_t)(slash - path));
        (void)mkdir(folder, 0777);
        free(folder);
    }
    return open_stream(path, "w");
}

/* Writes a file of one read for each of the names, which spaces separate. A name with a '?' stands
 * for two files of mates. Gives the number of lanes that they make, or 0 if they are refused. */
static size_t count_lanes(const char *names, seine_samples_request request) {
    char text[1024], paths[16][256], *rest = text;
    const char *items[16];
    size_t count = 0;
    (void)snprintf(text, sizeof text, "%s", names);
    for (char *name; (name = strsep(&rest, " "));) {
        char *mark = strchr(name, '?');
        for (int mate = 1; mate <= (mark ? 2 : 1); mate++, count++) {
            if (mark) *mark = (char)('0' + mate);
            (void)snprintf(paths[count], sizeof paths[count], "%s", name);
            FILE *file = create(items[count] = paths[count]);
            assert_true(fprintf(file, "@r%tdx/%d\nACGT\n+\nIIII\n", name - text, mate) > 0);
            assert_int_equal(fclose(file), 0);
        }
    }
    seine_samples samples = {0};
    request.inputs.paths = (seine_paths){items, count};
    seine_status status = seine_all_find_samples(context, &request, &samples, &failure);
    size_t n_lanes = status ? 0 : samples.items->n_lanes;
    seine_samples_free(&samples);
    if (status) assert_non_null(strstr(failure.message, "different samples"));
    return n_lanes;
}

static const seine_samples_request BY_READS = {.pairing = SEINE_FILES_PAIRED_BY_READS};

static void the_parts_of_a_sample_pass(void **state) {
    (void)state;
    // NOLINTBEGIN(bugprone-suspicious-missing-comma): long cases take two lines
    static const char *const cases[] = {
        "gut_S1_L001_R?_001.fastq gut_S1_L002_R?_001.fastq gut_S1_L002_R?_002.fastq",
        "gut_S1_R?_001.fastq gut_S14_L003_R?_001.fastq",
        "gut_ACGTAC_L001_R1_001.fastq gut_ACGTAC_L001_R1_002.fastq",
        "gut_DK01-1A_HV2KJDSX5_L1_?.fq gut_DK01-1A_22FVJTLT3_L4_?.fq",
        "230101_A00123_0042_AHV2KJDSXX/gut_R?.fq 230207_A00123_0051_BHW3KJDSXX/gut_R?.fq",
        "run1/gut_R?.fq ./run_2/gut_R?.fq runC/gut_R?.fq",
        "gut.lane1.R?.fq gut.lane_2.R?.fq gut_run2_L1_R?.fq",
        "SRR7000001_?.fastq SRR7000001.fastq",
        ("FAX10001_pass_barcode07_1a2b3c4d_5e6f7a8b_4.fastq "
         "PAY20002_pass_barcode07_99887766_0e6f7a8b_12.fastq"),
        "FAX10001_pass_1a2b3c4d_5e6f7a8b_4.fastq AQB123_pass_aa2b3c4d_7.fastq",
        "FAX10001_1a2b3c4d_5e6f7a8b_4.fastq FAX10001_1a2b3c4d_5e6f7a8b_5.fastq",
        ("fastq_runid_0123456789abcdef0123456789abcdef01234567_3_0.fastq "
         "fastq_runid_f123456789abcdef0123456789abcdef01234567_4_0.fastq"),
        ("01234567-89ab-cdef-0123-456789abcdef_SQK-NBD114-24_barcode03.fastq "
         "f1234567-89ab-cdef-0123-456789abcde0_SQK-NBD114-24_barcode03.fastq"),
        "fastq_pass/barcode01/x_3.fastq fastq_fail/barcode01/x_5.fastq",
        ("20230101_1200_X1_FAX10001_1a2b3c4d/barcode01/x.fq "
         "20230102_0900_X2_FAX10002_ba2b3c4d/barcode01/x.fq"),
        ("m84011_220902_175841_s1.hifi_reads.bc2001.fastq "
         "m84011_220903_101010_s2.hifi_reads.bc2001.fastq"),
        "m64011e_190830_220126.hifi_reads.fastq m64011e_190901_095311.hifi_reads.fastq",
        "V350012345_L01_41_?.fq V350012345_L02_41_?.fq V350054321_L01_41_?.fq",
        "gut_?P.fq gut_1U.fq gut_2U.fq",
        "gut_R?_paired.fq gut_R1_unpaired.fq gut_R2_unpaired.fq",
        "gut_kneaddata_paired_?.fastq gut_kneaddata_unmatched_1.fastq",
        "gut_R?.part_001.fq gut_R?.part_002.fq",
        "reads_1.fq reads_2.fq reads_30.fq",
        "gut_R1_val_1.fq gut_R2_val_2.fq gut_R2_unpaired_2.fq",
        "gut_0.fq gut_1.fq gut_2.fq",
        "gut_00_R?.fq gut_01_R?.fq"};
    // NOLINTEND(bugprone-suspicious-missing-comma)
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (!count_lanes(cases[i], BY_READS)) fail_msg("%s", failure.message);
}

static void different_samples_are_refused(void **state) {
    (void)state;
    // NOLINTBEGIN(bugprone-suspicious-missing-comma): long cases take two lines
    static const char *const cases[] = {
        "patientA_R?.fq patientB_R?.fq",
        "patient_1_R?.fq patient_2_R?.fq",
        "patient_0.fq patient_1.fq",
        "mouse_1.fq mouse_2.fq mouse_3.fq",
        "mouse_001.fq mouse_002.fq",
        "dose_0.fq dose_10.fq",
        "s1.fq s2.fq",
        "merged_101.fq merged_102.fq",
        "reads_1_R?.fq reads_2_R?.fq",
        "R?_101.fq R?_102.fq",
        "L101_R?.fq L102_R?.fq",
        "rev1_R?.fq rev2_R?.fq",
        "s0.fq s1.fq",
        "A?.fq B?.fq",
        "7_?.fq 8_?.fq",
        "study_S1_R?.fq study_S2_R?.fq",
        "S1_L001_R?_001.fq S2_L001_R?_001.fq",
        "L1_S1_L001_R?_001.fq L2_S2_L001_R?_001.fq",
        "wt_R1_R?.fq wt_R3_R?.fq",
        "wt_R1_?.fq wt_R3_?.fq",
        "study_PATIENT01_L001_R?.fq study_PATIENT02_L001_R?.fq",
        "gut_S1_L001_R?_001.fq Undetermined_S0_L001_R?_001.fq",
        "gut_R?.fq gut_R?.trimmed.fq",
        "ann/reads_R?.fq bob/reads_R?.fq",
        "20230101_ann_001_stool/x.fq 20230101_bob_002_stool/x.fq",
        "SRR7000001_?.fastq SRR7000002_?.fastq",
        "SRR001_pass_1.fastq SRR002_pass_1.fastq",
        "PAT001_20230101_1.fq PAT002_20230102_1.fq",
        "1a2b3c4d_R?.fq 5e6f7a8b_R?.fq",
        "FAX10001_pass_barcode07_1a2b3c4d_0.fastq FAX10001_pass_barcode08_1a2b3c4d_1.fastq",
        "FAX10001_pass_barcode07_1a2b3c4d_0.fastq FAX10001_pass_unclassified_1a2b3c4d_0.fastq",
        "FAX10001_pass_ann_1a2b3c4d_5e6f7a8b_0.fastq FAX10001_pass_bob_1a2b3c4d_5e6f7a8b_0.fastq",
        "barcode_01.fq barcode_02.fq",
        ("m84011_220902_175841_s1.hifi_reads.bc2001.fastq "
         "m84011_220902_175841_s1.hifi_reads.bc2002.fastq"),
        ("m84011_220902_175841_s1.hifi_reads.bc2001.fastq "
         "m84011_220902_175841_s1.hifi_reads.unassigned.fastq"),
        "demux.hifi_reads.0--0.fastq demux.hifi_reads.1--1.fastq",
        "V350012345_L01_41_?.fq V350012345_L01_42_?.fq",
        "V350012345_L01_1.fq V350012345_L01_2.fq",
        "IonXpress_001_rawlib.basecaller.fastq IonXpress_002_rawlib.basecaller.fastq",
        "R_2019_01_01_user_S5.IonXpress_001.fastq R_2019_01_01_user_S5.IonXpress_002.fastq"};
    // NOLINTEND(bugprone-suspicious-missing-comma)
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (count_lanes(cases[i], BY_READS)) fail_msg("%s were pooled", cases[i]);
}

static void a_request_may_ask_for_warnings(void **state) {
    (void)state;
    seine_samples_request request = {.pairing = SEINE_FILES_IN_PAIRS,
                                     .mixing = SEINE_WARN_OF_MIXED};
    n_warnings = 0;
    assert_int_equal(count_lanes("a_L1_?.fq a_L2_?.fq", request), 2);
    assert_int_equal(n_warnings, 0);
    assert_int_equal(count_lanes("a_?.fq b_?.fq", request), 2);
    assert_int_equal(n_warnings, 1);
    request.pairing = SEINE_FILES_UNPAIRED;
    assert_int_equal(count_lanes("a_?.fq", request), 2);
    assert_int_equal(n_warnings, 2);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int main(void) {
    char folder[] = "/tmp/seine-samples-XXXXXX";
    open_context();
    if (!mkdtemp(folder) || chdir(folder)) return 1;
    context->options.on_message = count_warning;
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_parts_of_a_sample_pass),
                                       cmocka_unit_test(different_samples_are_refused),
                                       cmocka_unit_test(a_request_may_ask_for_warnings)};
    int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    return finish(n_failed + (nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0));
}
