/* The library's tables and texts as Python objects. NumPy reads the numbers where they lie. */
#include "python/native/native.h"

static const char TABLE_NAME[] = "seine table";

PyObject *text_of(const char *text) {
    return text ? PyUnicode_DecodeFSDefault(text) : new_reference(Py_None);
}

static void free_table(PyObject *owner) {
    seine_table_free(PyCapsule_GetPointer(owner, TABLE_NAME));
}

static PyObject *list_columns(const seine_table *table) {
    PyObject *columns = PyList_New((Py_ssize_t)table->n_columns);
    for (size_t i = 0; columns && i < table->n_columns; i++) {
        const seine_table_column *column = table->columns + i;
        const char *type = column->type == SEINE_TEXTS   ? "O"
                           : column->type == SEINE_REALS ? "f8"
                                                         : "i8";
        PyObject *one =
            Py_BuildValue("ssN", column->name, type, PyLong_FromVoidPtr((void *)column->integers));
        if (!one || PyList_SetItem(columns, (Py_ssize_t)i, one)) Py_CLEAR(columns);
    }
    return columns;
}

PyObject *wrap_table(seine_table *table) {
    if (!table) return new_reference(Py_None);
    PyObject *owner = PyCapsule_New(table, TABLE_NAME, free_table);
    if (owner) return Py_BuildValue("NnN", owner, (Py_ssize_t)table->n_rows, list_columns(table));
    seine_table_free(table);
    return NULL;
}

/* A genome's name is in many rows, which share one object. Reads' names never repeat, so the cache
 * is given up once a stretch of rows has had little use of it. */
enum { CACHED_TEXTS = 1 << 16, STRETCH_ROWS = 1 << 18 };

typedef struct {
    uint32_t hash;
    size_t row;
} cached_text;

static uint32_t hash_of(const char *text) {
    uint64_t hash = 1, word;
    size_t left = strlen(text);
    for (; left >= sizeof word; left -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15;
    }
    while (left--)
        hash = (hash ^ (unsigned char)*text++) * 0x9E3779B97F4A7C15;
    return (uint32_t)(hash >> 32) | 1U << 31;
}

/* The first row that the cache knows to have the same text. */
static size_t same_row(cached_text *cache, size_t n_cached, const char *const *texts, size_t row) {
    uint32_t hash = hash_of(texts[row]);
    cached_text *entry = cache + (hash & (n_cached - 1));
    if (entry->hash != hash || strcmp(texts[entry->row], texts[row]) != 0)
        *entry = (cached_text){.hash = hash, .row = row};
    return entry->row;
}

/* Names in files are UTF-8, whatever the locale. */
static PyObject *cell_of(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape")
                : new_reference(Py_None);
}

static bool fill(const char *const *texts, size_t n_rows, PyObject **objects, cached_text *cache,
                 size_t n_cached) {
    for (size_t row = 0, n_shared = 0; row < n_rows; row++) {
        size_t same = cache && texts[row] ? same_row(cache, n_cached, texts, row) : row;
        PyObject *text = same < row ? new_reference(objects[same]) : cell_of(texts[row]);
        if (!text) return false;
        Py_XDECREF(objects[row]);
        objects[row] = text;
        n_shared += same < row;
        if ((row + 1) % STRETCH_ROWS) continue;
        if (n_shared < row / 16) cache = NULL;
        PyEval_RestoreThread(PyEval_SaveThread());
        if (PyErr_CheckSignals()) return false;
    }
    return true;
}

PyObject *fill_texts(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *owner, *address;
    Py_ssize_t column;
    if (!PyArg_ParseTuple(arguments, "OnO", &owner, &column, &address)) return NULL;
    const seine_table *table = PyCapsule_GetPointer(owner, TABLE_NAME);
    PyObject **objects = (PyObject **)PyLong_AsVoidPtr(address);
    if (PyErr_Occurred()) return NULL;
    size_t n_cached = 1;
    while (n_cached < table->n_rows && n_cached < CACHED_TEXTS)
        n_cached *= 2;
    cached_text *cache = calloc(n_cached, sizeof *cache);
    bool is_filled = fill(table->columns[column].texts, table->n_rows, objects, cache, n_cached);
    free(cache);
    return is_filled ? new_reference(Py_None) : NULL;
}
