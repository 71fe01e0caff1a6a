/* Runs the cases of `bench wide` at two sizes, on the GPU and on the CPU backend. */
#include "bench/wide.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/commands.h"
#include "src/runtime/context.h"
#include "src/topo/own_path.h"

enum { NOT_INSTALLED = 127 }; /* the shell's status */
enum { SMALL_DIVISOR = 1000 };

typedef enum { OWN, BESIDE } whose_run;

typedef struct {
    seine_bench bench; /* with this size's scale and folder */
    const char *size;
    const char *backends[3]; /* ended by null */
    seine_own_path program;
    json_t *rows;        /* of this size, by name */
    seine_buffer unmade; /* the names of inputs whose programs are not installed */
} run;

/* Leaves the buffer's bytes a string. */
static void add_words(seine_buffer *words, const char *more) {
    seine_buffer_printf(words, "%s %c", more ? more : "", 0);
    words->size -= !words->failed;
}

/* The other program has a folder of its own, since it may need indexes of another format. */
static seine_status run_shell(const run *self, whose_run whose, const char *backend,
                              const char *command, seine_process *process, seine_error *err) {
    static const char script[] =
        "cd \"$1\" || exit; program=$2 backend=$3 threads=$4\n"
        "seine() { \"$program\" \"$@\" -q -s summary.json -t $threads --backend $backend; }\n"
        "eval \"$5\"";
    char threads[16];
    seine_bench_path folder = seine_bench_file(&self->bench, whose == OWN ? "." : "beside");
    const char *program = whose == OWN ? self->program.text : self->bench.beside;
    (void)snprintf(threads, sizeof threads, "%u", self->bench.context->n_threads);
    return seine_run_process((const char *[]){"sh", "-c", script, "sh", folder.text, program,
                                              backend, threads, command, NULL},
                             process, err);
}

/* Such as "large/cuda/filter/zstd in". */
static seine_bench_path name_of(const run *self, const char *backend, const seine_wide_group *group,
                                const char *name) {
    seine_bench_path full;
    (void)snprintf(full.text, sizeof full.text, "%s/%s/%s/%s", self->size, backend, group->name,
                   name);
    return full;
}

/* A case also runs if it is the neighbour of one that does. */
static bool is_wanted(const run *self, const char *backend, const seine_wide_group *group,
                      const seine_wide_case *wide_case) {
    if (!self->bench.only ||
        !fnmatch(self->bench.only, name_of(self, backend, group, wide_case->name).text,
                 FNM_EXTMATCH))
        return true;
    for (const seine_wide_case *later = wide_case + 1; later->name; later++)
        if (later->neighbour && !strcmp(later->neighbour, wide_case->name) &&
            is_wanted(self, backend, group, later))
            return true;
    return false;
}

/* Gives the text of all that will run, which names the inputs that are needed. */
static char *list_commands(const run *self) {
    seine_buffer all = {0};
    for (const seine_wide_group *group = seine_wide_groups; group->name; group++)
        for (const seine_wide_case *at = group->cases; at->name; at++)
            for (const char *const *backend = self->backends; *backend; backend++)
                if (is_wanted(self, *backend, group, at)) {
                    add_words(&all, at->command);
                    add_words(&all, at->ceiling);
                }
    const seine_wide_recipe *recipe = seine_wide_recipes;
    while (recipe->name)
        recipe++;
    while (recipe-- > seine_wide_recipes)
        if (seine_wide_mentions(all.data, recipe->name)) add_words(&all, recipe->command);
    return seine_buffer_take(&all);
}

static seine_status make_inputs(run *self, const char *commands, seine_error *err) {
    SEINE_TRY(seine_wide_write_genomes(&self->bench, commands, err));
    SEINE_TRY(seine_wide_write_reads(&self->bench, commands, err));
    for (const seine_wide_recipe *recipe = seine_wide_recipes; recipe->name; recipe++) {
        seine_process process;
        if (!seine_wide_mentions(commands, recipe->name)) continue;
        SEINE_TRY(run_shell(self, OWN, self->backends[0], recipe->command, &process, err));
        if (process.status == NOT_INSTALLED)
            add_words(&self->unmade, recipe->name);
        else if (process.status)
            return seine_fail(err, "cannot make %s for the benchmark", recipe->name);
    }
    return seine_buffer_check(&self->unmade, err);
}

/* An input that it cannot make only costs it the cases that need that. */
static seine_status make_inputs_beside(const run *self, const char *commands, seine_error *err) {
    seine_process process;
    SEINE_TRY(
        run_shell(self, OWN, "", "set -- *; mkdir beside; ln -sr \"$@\" beside", &process, err));
    for (const seine_wide_recipe *recipe = seine_wide_recipes; recipe->name; recipe++) {
        if (!seine_wide_mentions(commands, recipe->name) || !strstr(recipe->name, ".seine"))
            continue;
        (void)unlink(seine_bench_file(&self->bench, "beside/%s", recipe->name).text);
        SEINE_TRY(run_shell(self, BESIDE, self->backends[0], recipe->command, &process, err));
    }
    return SEINE_OK;
}

static bool lacks_input(const run *self, const char *command) {
    for (const seine_wide_recipe *recipe = seine_wide_recipes; recipe->name; recipe++)
        if (seine_wide_mentions(self->unmade.data, recipe->name) &&
            seine_wide_mentions(command, recipe->name))
            return true;
    return false;
}

/* Freeing the last run's outputs is not this run's work. */
static seine_status run_afresh(const run *self, whose_run whose, const char *backend,
                               const char *command, seine_process *process, seine_error *err) {
    SEINE_TRY(run_shell(self, whose, backend, "rm -rf out summary.json; mkdir out", process, err));
    return run_shell(self, whose, backend, command, process, err);
}

static json_t *seconds_of(const seine_process *process) {
    return process->status ? json_null() : json_real(process->wall_seconds);
}

static json_int_t count_of(const json_t *row) {
    return json_integer_value(json_object_get(row, "count"));
}

static seine_status check_count(const json_t *row, const json_t *other, seine_error *err) {
    if (!other || count_of(row) == count_of(other)) return SEINE_OK;
    return seine_fail(err, "wrong result in the benchmark: '%s' differs from '%s'",
                      json_string_value(json_object_get(row, "work")),
                      json_string_value(json_object_get(other, "work")));
}

static seine_status run_case(run *self, const char *backend, const seine_wide_group *group,
                             const seine_wide_case *wide_case, seine_error *err) {
    seine_bench_path name = name_of(self, backend, group, wide_case->name);
    seine_process own, ceiling = {.status = NOT_INSTALLED}, beside = ceiling;
    SEINE_TRY(run_afresh(self, OWN, backend, wide_case->command, &own, err));
    if (own.status) return seine_fail(err, "'%.200s' failed in the benchmark", name.text);
    json_t *row = seine_bench_row(&self->bench, own.wall_seconds, "s", 0, "%s", name.text);
    json_t *summary = json_load_file(seine_bench_file(&self->bench, "summary.json").text, 0, NULL);
    if (group->count) json_object_set(row, "count", json_object_get(summary, group->count));
    json_object_set(row, "phase_seconds",
                    json_object_get(json_object_get(summary, "total"), "phase_seconds"));
    json_decref(summary);
    json_object_set_new(row, "cpu_seconds", json_real(own.cpu_seconds));
    json_object_set(self->rows, name.text, row);
    if (group->count && !count_of(row))
        return seine_fail(err, "wrong result in the benchmark: '%.200s' has no %s", name.text,
                          group->count);
    SEINE_TRY(check_count(
        row,
        json_object_get(self->rows, name_of(self, self->backends[0], group, wide_case->name).text),
        err));
    if (wide_case->neighbour) {
        json_t *neighbour =
            json_object_get(self->rows, name_of(self, backend, group, wide_case->neighbour).text);
        json_object_set_new(row, "neighbour", json_string(wide_case->neighbour));
        json_object_set(row, "neighbour_seconds", json_object_get(neighbour, "value"));
        if (wide_case->same_count) SEINE_TRY(check_count(row, neighbour, err));
    }
    if (wide_case->ceiling)
        SEINE_TRY(run_shell(self, OWN, backend, wide_case->ceiling, &ceiling, err));
    if (self->bench.beside)
        SEINE_TRY(run_afresh(self, BESIDE, backend, wide_case->command, &beside, err));
    /* A pipeline's status is that of its last program. */
    if (group->count && access(seine_bench_file(&self->bench, "beside/summary.json").text, F_OK))
        beside.status = EXIT_FAILURE;
    json_object_set_new(row, "ceiling", seconds_of(&ceiling));
    json_object_set_new(row, "beside_seconds", seconds_of(&beside));
    return SEINE_OK;
}

static seine_status run_cases(run *self, const char *backend, seine_error *err) {
    for (const seine_wide_group *group = seine_wide_groups; group->name; group++)
        for (const seine_wide_case *at = group->cases; at->name; at++) {
            if (!is_wanted(self, backend, group, at)) continue;
            if (lacks_input(self, at->command))
                seine_say(self->bench.context, SEINE_WARNING,
                          "skipped '%s': the program that makes its input is not installed",
                          name_of(self, backend, group, at->name).text);
            else
                SEINE_TRY(run_case(self, backend, group, at, err));
        }
    return SEINE_OK;
}

static seine_status run_size(const seine_bench *bench, const char *size, double scale,
                             seine_error *err) {
    const seine_context *context = bench->context;
    run self = {.bench = *bench,
                .size = size,
                .backends = {context->backend->name},
                .program = seine_path_beside_self("seine"),
                .rows = json_object()};
    if (seine_has_device_memory(context) && context->options.backend == SEINE_BACKEND_AUTO)
        self.backends[1] = "cpu";
    self.bench.scale = scale;
    char *commands = list_commands(&self);
    seine_status status = commands ? seine_bench_folder(&self.bench, err) : seine_no_memory(err);
    if (!status) status = make_inputs(&self, commands, err);
    if (!status && bench->beside) status = make_inputs_beside(&self, commands, err);
    for (const char *const *backend = self.backends; !status && *backend; backend++)
        status = run_cases(&self, *backend, err);
    seine_bench_remove_folder(&self.bench);
    seine_buffer_free(&self.unmade);
    json_decref(self.rows);
    free(commands);
    return status;
}

seine_status seine_bench_wide(seine_bench *bench, seine_error *err) {
    SEINE_TRY(run_size(bench, "large", bench->scale, err));
    return run_size(bench, "small", bench->scale / SMALL_DIVISOR, err);
}

static void print_ratio(const json_t *row, const char *key) {
    double other = json_number_value(json_object_get(row, key));
    if (other > 0)
        printf(" %10.2f", json_number_value(json_object_get(row, "value")) / other);
    else
        printf(" %10s", "");
}

void seine_bench_print_wide(const json_t *rows) {
    const json_t *row;
    size_t number;
    printf("%-44s %8s %6s %10s %10s %10s  %s\n", "work", "seconds", "cores", "/ beside",
           "/ ceiling", "/ neighb.", "neighbour");
    json_array_foreach(rows, number, row) {
        double seconds = json_number_value(json_object_get(row, "value"));
        const char *neighbour = json_string_value(json_object_get(row, "neighbour"));
        printf("%-44s %8.3f %6.1f", json_string_value(json_object_get(row, "work")), seconds,
               json_number_value(json_object_get(row, "cpu_seconds")) / seconds);
        print_ratio(row, "beside_seconds");
        print_ratio(row, "ceiling");
        print_ratio(row, "neighbour_seconds");
        printf("  %s\n", neighbour ? neighbour : "");
    }
}
