/* The extension seine._native. A call is a command's name and a dict of options: options.c reads
 * them into the C API's structs, the *_commands.c call the library, running.c does that without the
 * GIL, and results.c makes Python objects of what comes back. */
#ifndef SEINE_PYTHON_NATIVE_H
#define SEINE_PYTHON_NATIVE_H

/* With the stable ABI, one build serves Python 3.9 and every later version. */
#define Py_LIMITED_API 0x03090000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define SEINE_NO_MPI_H
#include "seine_build_kraken.h"
#include "seine_kraken.h"
#include "seine_mpi.h"

/* Py_NewRef came only with Python 3.10. */
static inline PyObject *new_reference(PyObject *object) {
    Py_IncRef(object);
    return object;
}

typedef struct running running;

/* A context, and the index or database that is open on it. */
typedef struct {
    PyObject base;
    seine_context *context;
    seine_index *index;
    seine_kraken *database;
    PyObject *settings; /* owns the strings that the context borrows */
    pid_t process;      /* that made it */
    bool has_ranks, is_busy;
    bool has_answered;       /* a call of `contains`, so the filter is loaded */
    _Atomic bool is_stopped; /* for good */
    running *running;        /* null unless a call is on its own thread */
} session;

enum { MOST_TABLES = 3 };

typedef struct {
    const unsigned *items;
    size_t count;
} number_list;

/* One call's options and results. Starts zeroed but for the first two fields. */
typedef struct {
    session *session;
    PyObject *kept;  /* a list of the objects that the options point into */
    uint64_t digest; /* of the options, on which ranks must agree */

    union {
        seine_context_options context;
        seine_build_options build;
        seine_build_kraken_options build_kraken;
        seine_query_options query;
        seine_screen_options screen;
        seine_profile_options profile;
        seine_compare_options compare;
        seine_cluster_options cluster;
        seine_classify_options classify;
        seine_inspect_options inspect;
    };
    /* The options that the C API takes in another form. */
    const char *path, *remove_path;
    seine_inputs inputs;
    seine_paths also, parameter_names, parameter_values;
    seine_taxids extract_except;
    number_list read_lengths;
    const int *gpu, *communicator; /* null if not given; MPICH's handles may be negative */
    bool per_record, wants_abundances;

    char *text;
    seine_table *tables[MOST_TABLES];
    PyObject *hits;   /* for `contains`, a list with a bytearray for each sequence */
    char **hit_bytes; /* of those */
    bool is_quick;    /* so it runs on the caller's thread */
    char *summary;
    seine_status status;
    seine_error err;
} call;

/* ---- options.c ---- */

typedef struct keyword keyword;

/* Stores a value that is not None, or sets an exception. */
typedef bool option_reader(call *self, const keyword *option, PyObject *value, void *field);

struct keyword {
    const char *name; /* null ends a table */
    option_reader *read;
    size_t offset;       /* in a call */
    const char *choices; /* as a|b|c */
};

/* The library takes 0 for the default. So read_count refuses 0, read_minimum stores 1 for it, and
 * read_threshold and read_limit store -1. */
option_reader read_flag, read_path, read_paths, read_text, read_texts, read_choice, read_number,
    read_count, read_minimum, read_limit, read_optional_int, read_numbers, read_taxids, read_real,
    read_threshold, read_size, read_sequences;

/* Both set an exception when they fail. The memory lasts as long as the call. */
bool read_options(call *self, const keyword *options, PyObject *values);
void *call_memory(call *self, size_t size_bytes);

/* ---- commands.c ---- */

typedef enum { NEEDS_NOTHING, NEEDS_CONTEXT, NEEDS_INDEX, NEEDS_DATABASE } command_need;

typedef struct {
    const char *name;
    command_need needs;
    const keyword *options;
    seine_status (*run)(call *); /* without the GIL */
    bool has_summary;
    bool (*prepare)(call *); /* may be null; with the GIL, once the options are read */
    bool is_local;           /* a rank may make this call alone */
} command;

/* Null if there is none. */
const command *find_command(const char *name);
void run_command(const command *which, call *self);

/* ---- running.c ---- */

/* Whether a session's call should stop. */
bool is_cancelled(void *owner);
/* Gives the options the callbacks that serve the session's calls. */
void set_callbacks(seine_context_options *options, session *owner);
/* Runs the command, and meanwhile signal handlers and the callbacks; `on_progress` may be None.
 * False if one of them raised an exception, which has stopped the command. */
bool run_and_wait(const command *which, call *self, PyObject *on_message, PyObject *on_progress);

/* ---- results.c ---- */

/* Text as the file system has it, so that any bytes survive. Null gives None. */
PyObject *text_of(const char *text);
/* Takes over the table, and gives (owner, rows, [(name, type, address), ...]). Null gives None. */
PyObject *wrap_table(seine_table *table);
/* fill_texts(owner, column, address) fills an array of objects with a column's texts. */
PyObject *fill_texts(PyObject *module, PyObject *arguments);

#endif
