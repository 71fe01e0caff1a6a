/* Reading the command line against a command's tables of options. */
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#include "src/base/text.h"
#include "src/cli/cli.h"

enum { FIRST_LONG = 256, OPERAND = 1 };

static void add_pointer(seine_buffer *list, const char *text) {
    seine_buffer_add(list, &text, sizeof text);
}

static seine_paths paths_in(const seine_buffer *list) {
    return (seine_paths){SEINE_ITEMS(const char *, *list), SEINE_COUNT(const char *, *list)};
}

static seine_status refuse(const cli *self, int code, const char *typed, seine_error *err) {
    if (code == ':') return seine_invalid(err, "%s needs a value", typed);
    if (optopt >= FIRST_LONG)
        return seine_invalid(err, "--%s takes no value", self->options[optopt - FIRST_LONG]->name);
    if (optopt) return seine_invalid(err, "unknown option -%c", optopt);
    char name[64];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(typed + 2, "="), typed + 2);
    cli_suggestion suggestion = {0};
    for (unsigned i = 0; i < self->n_options; i++)
        cli_consider(&suggestion, name, self->options[i]->name);
    if (!suggestion.best) return seine_invalid(err, "unknown option --%s", name);
    return seine_invalid(err, "unknown option --%s; did you mean --%s?", name, suggestion.best);
}

static seine_status accept(cli *self, unsigned i, const char *value, seine_error *err) {
    const cli_option *option = self->options[i];
    /* Otherwise the first of two outputs would silently not be written. */
    if (option->value && !option->may_repeat && !self->command->parses_as_perl &&
        self->values[i].size)
        return seine_invalid(err, "--%s is given twice", option->name);
    add_pointer(self->values + i, option->value ? value : "true");
    return seine_buffer_check(self->values + i, err);
}

static unsigned position_of_code(const cli *self, int code) {
    unsigned i = 0;
    while (i + 1 < self->n_options && code != FIRST_LONG + (int)i &&
           code != self->options[i]->letter)
        i++;
    return i;
}

/* The option that a word names as Perl reads it, or n_options. A letter of seine's own keeps its
 * meaning. */
static unsigned match_as_perl(const cli *self, const char *word) {
    if (word[0] != '-') return self->n_options;
    const char *name = word + 1 + (word[1] == '-');
    size_t size = strcspn(name, "=");
    unsigned n_first = 0, first_match = self->n_options, n_matches = 0, n_first_matches = 0;
    while (self->command->tables[0][n_first].name)
        n_first++;
    for (unsigned i = 0; size && i < self->n_options; i++) {
        const cli_option *option = self->options[i];
        if (size == 1 && word[1] == option->letter) return i;
        if (strncasecmp(name, option->name, size) != 0) continue;
        if (!option->name[size]) return i;
        if (!n_matches++) first_match = i;
        n_first_matches += i < n_first;
    }
    return n_matches == 1 || n_first_matches == 1 ? first_match : self->n_options;
}

/* Takes the words that name options in Perl's way, up to one that is left to getopt. */
static seine_status accept_as_perl(cli *self, int argc, char **argv, seine_error *err) {
    for (unsigned i; optind < argc && (i = match_as_perl(self, argv[optind])) < self->n_options;) {
        const cli_option *option = self->options[i];
        const char *equals = strchr(argv[optind++], '='), *value = equals ? equals + 1 : NULL;
        if (value && !option->value) return seine_invalid(err, "--%s takes no value", option->name);
        if (!value && option->value && optind == argc)
            return seine_invalid(err, "--%s needs a value", option->name);
        if (!value && option->value) value = argv[optind++];
        SEINE_TRY(accept(self, i, value, err));
    }
    return SEINE_OK;
}

seine_status cli_parse(cli *self, int argc, char **argv, seine_error *err) {
    struct option longs[CLI_MAX_OPTIONS + 1] = {{0}};
    char shorts[2 * CLI_MAX_OPTIONS + 3] = "-:", *end = shorts + 2;
    const cli_command *command = self->command;
    for (unsigned table = 0; table < CLI_MAX_TABLES; table++) {
        for (const cli_option *option = command->tables[table]; option && option->name; option++) {
            longs[self->n_options] = (struct option){option->name, option->value != NULL, NULL,
                                                     FIRST_LONG + (int)self->n_options};
            self->options[self->n_options++] = option;
            if (option->letter) *end++ = option->letter;
            if (option->letter && option->value) *end++ = ':';
        }
    }
    for (;;) {
        if (command->parses_as_perl) SEINE_TRY(accept_as_perl(self, argc, argv, err));
        int code = getopt_long(argc, argv, shorts, longs, NULL);
        if (code == -1) break;
        if (code == OPERAND)
            add_pointer(&self->operand_storage, optarg);
        else
            SEINE_TRY(code == '?' || code == ':'
                          ? refuse(self, code, argv[optind - 1], err)
                          : accept(self, position_of_code(self, code), optarg, err));
    }
    while (optind < argc)
        add_pointer(&self->operand_storage, argv[optind++]);
    SEINE_TRY(seine_buffer_check(&self->operand_storage, err));
    self->operands = paths_in(&self->operand_storage);
    if (cli_value(self, "help")) return SEINE_OK;
    if (self->operands.count < command->least_operands ||
        self->operands.count > command->most_operands)
        return seine_invalid(err, "usage: seine %s %s", command->name, command->operands);
    return SEINE_OK;
}

static unsigned position_of(const cli *self, const char *name) {
    unsigned i = 0;
    while (i < self->n_options && strcmp(self->options[i]->name, name) != 0)
        i++;
    return i;
}

seine_paths cli_values(const cli *self, const char *name) {
    unsigned i = position_of(self, name);
    return i < self->n_options ? paths_in(self->values + i) : (seine_paths){0};
}

const char *cli_value(const cli *self, const char *name) {
    seine_paths values = cli_values(self, name);
    return values.count ? values.items[values.count - 1] : NULL;
}

seine_status cli_whole(const cli *self, const char *name, unsigned least, unsigned *value,
                       seine_error *err) {
    const char *text = cli_value(self, name);
    uint64_t number;
    if (!text) return SEINE_OK;
    if (!seine_parse_integer(text + (*text == '+'), &number) || number < least || number > INT_MAX)
        return seine_invalid(err, "--%s is '%s', but must be a whole number from %u to %d", name,
                             text, least, INT_MAX);
    *value = (unsigned)number;
    return SEINE_OK;
}

seine_status cli_real(const cli *self, const char *name, double least, double most, double *value,
                      seine_error *err) {
    const char *text = cli_value(self, name);
    if (!text || (seine_parse_real(text, value) && *value >= least && *value <= most))
        return SEINE_OK;
    return seine_invalid(err, "--%s is '%s', but must be a number from %g to %g", name, text, least,
                         most);
}

seine_status cli_threshold(const cli *self, const char *name, double most, double *value,
                           seine_error *err) {
    SEINE_TRY(cli_real(self, name, 0, most, value, err));
    if (cli_value(self, name) && *value == 0) *value = -1;
    return SEINE_OK;
}

seine_status cli_size(const cli *self, const char *name, uint64_t *value, seine_error *err) {
    const char *text = cli_value(self, name);
    if (!text || seine_parse_size(text, value)) return SEINE_OK;
    return seine_invalid(err, "--%s is '%s', but must be a size such as 500M or 8G", name, text);
}

seine_status cli_choice(const cli *self, const char *name, unsigned *value, seine_error *err) {
    const char *text = cli_value(self, name);
    if (!text) return SEINE_OK;
    const char *choices = self->options[position_of(self, name)]->value, *choice = choices;
    for (*value = 0; *choice; ++*value) {
        size_t size = strcspn(choice, "|");
        if (size == strlen(text) && strncasecmp(choice, text, size) == 0) return SEINE_OK;
        choice += size + (choice[size] != '\0');
    }
    return seine_invalid(err, "--%s is '%s', but must be one of %s", name, text, choices);
}
