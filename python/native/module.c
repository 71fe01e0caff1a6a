/* The module, and its type Session. */
#include "python/native/native.h"

#include <unistd.h>

static bool refuse(PyObject *type, const char *message) {
    PyErr_SetString(type, message);
    return false;
}

static bool is_ready(const session *self, const command *which) {
    const void *const needed[] = {[NEEDS_NOTHING] = self,
                                  [NEEDS_CONTEXT] = self->context,
                                  [NEEDS_INDEX] = self->index,
                                  [NEEDS_DATABASE] = self->database};
    if (!which) return refuse(PyExc_ValueError, "there is no such command");
    if (self->is_busy)
        return refuse(PyExc_RuntimeError,
                      "an index or database cannot be used from a callback of its own call");
    return needed[which->needs] || refuse(PyExc_ValueError, "the index or database is closed");
}

static PyObject *results_of(call *self) {
    PyObject *tables = PyList_New(MOST_TABLES);
    for (Py_ssize_t i = 0; tables && i < MOST_TABLES; i++) {
        PyObject *table = wrap_table(self->tables[i]);
        self->tables[i] = NULL;
        if (!table || PyList_SetItem(tables, i, table)) Py_CLEAR(tables);
    }
    if (!tables) return NULL;
    return Py_BuildValue("iNNN", (int)self->status,
                         text_of(self->status ? self->err.message : self->text),
                         text_of(self->summary), tables);
}

static PyObject *run(PyObject *object, PyObject *arguments) {
    session *self = (session *)object;
    const char *name;
    PyObject *values, *on_message, *on_progress, *results = NULL;
    if (!PyArg_ParseTuple(arguments, "sO!OO", &name, &PyDict_Type, &values, &on_message,
                          &on_progress))
        return NULL;
    const command *which = find_command(name);
    if (!is_ready(self, which)) return NULL;
    self->is_busy = true;
    call one = {.session = self, .kept = PyList_New(0)};
    if (one.kept && read_options(&one, which->options, values) &&
        (!which->prepare || which->prepare(&one)) &&
        run_and_wait(which, &one, on_message, on_progress))
        results = one.hits && !one.status ? Py_BuildValue("izzO", SEINE_OK, NULL, NULL, one.hits)
                                          : results_of(&one);
    self->is_busy = false;
    for (unsigned i = 0; i < MOST_TABLES; i++)
        seine_table_free(one.tables[i]);
    seine_free(one.text);
    seine_free(one.summary);
    Py_XDECREF(one.hits);
    Py_XDECREF(one.kept);
    return results;
}

static PyObject *stop(PyObject *object, PyObject *unused) {
    (void)unused;
    ((session *)object)->is_stopped = true;
    return new_reference(Py_None);
}

/* A forked child has none of the context's threads, and so frees nothing. Ranks would have to end
 * their contexts together and before MPI ends, which only `close` can promise. */
static void free_session(PyObject *object) {
    session *self = (session *)object;
    if (self->process == getpid()) {
        seine_index_close(self->index);
        seine_kraken_close(self->database);
        if (!self->has_ranks) seine_context_destroy(self->context);
    }
    Py_XDECREF(self->settings);
    PyObject *type = (PyObject *)Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

static PyMethodDef session_methods[] = {
    {"run", run, METH_VARARGS, "Runs a command, and gives (status, text, summary, results)."},
    {"stop", stop, METH_NOARGS, "Cancels the call in progress and every later one."},
    {0}};

static PyType_Slot session_slots[] = {
    {Py_tp_dealloc, (void *)free_session}, {Py_tp_methods, session_methods}, {0}};

static PyType_Spec session_spec = {.name = "seine._native.Session",
                                   .basicsize = sizeof(session),
                                   .flags = Py_TPFLAGS_DEFAULT,
                                   .slots = session_slots};

static PyMethodDef functions[] = {
    {"fill_texts", fill_texts, METH_VARARGS, "Fills an array of objects with a column's texts."},
    {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "seine._native", .m_size = -1,
                                 .m_methods = functions};

#define ADD_CONSTANT(name) PyModule_AddIntConstant(module, #name, SEINE_##name)

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddObject(module, "Session", PyType_FromSpec(&session_spec)) ||
                   PyModule_AddStringConstant(module, "version", seine_version()) ||
                   ADD_CONSTANT(FAILED) || ADD_CONSTANT(INVALID) || ADD_CONSTANT(CLOSED_PIPE) ||
                   ADD_CONSTANT(STOPPED) || ADD_CONSTANT(RANKS_LOST) || ADD_CONSTANT(NOT_FOUND) ||
                   ADD_CONSTANT(NO_MEMORY) || ADD_CONSTANT(NO_SPACE) || ADD_CONSTANT(NOTE) ||
                   ADD_CONSTANT(WARNING) || ADD_CONSTANT(FATAL)))
        Py_CLEAR(module);
    return module;
}
