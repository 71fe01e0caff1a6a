/* Reading Python values into the fields of options. */
#include "python/native/native.h"

#include <math.h>

static bool refuse_type(const keyword *option, const char *wanted, PyObject *value) {
    PyObject *name = PyObject_GetAttrString((PyObject *)Py_TYPE(value), "__name__");
    if (name) PyErr_Format(PyExc_TypeError, "%s takes %s, not %S", option->name, wanted, name);
    Py_XDECREF(name);
    return false;
}

/* Replaces a TypeError with one that names the option. */
static bool explain(const keyword *option, const char *wanted, PyObject *value) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) return false;
    PyErr_Clear();
    return refuse_type(option, wanted, value);
}

static bool refuse_value(const keyword *option, const char *wanted, PyObject *value) {
    PyErr_Format(PyExc_ValueError, "%s is %R, but must be %s", option->name, value, wanted);
    return false;
}

/* Takes over a new reference, which may be null. */
static PyObject *keep(call *self, PyObject *object) {
    bool is_kept = object && !PyList_Append(self->kept, object);
    Py_XDECREF(object);
    return is_kept ? object : NULL;
}

void *call_memory(call *self, size_t size_bytes) {
    PyObject *memory = keep(self, PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)size_bytes + 1));
    return memory ? PyByteArray_AsString(memory) : NULL;
}

/* FNV-1a. */
static void digest(call *self, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        self->digest = (self->digest ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3;
}

static bool store(call *self, void *field, const void *value, size_t size) {
    digest(self, memcpy(field, value, size), size);
    return true;
}

static bool is_text(PyObject *value) { return PyUnicode_Check(value) || PyBytes_Check(value); }

bool read_flag(call *self, const keyword *option, PyObject *value, void *field) {
    if (is_text(value)) return refuse_type(option, "True or False", value);
    int truth = PyObject_IsTrue(value);
    return truth >= 0 && store(self, field, &(bool){truth}, sizeof(bool));
}

bool read_path(call *self, const keyword *option, PyObject *value, void *field) {
    PyObject *bytes = NULL;
    if (!PyUnicode_FSConverter(value, (void *)&bytes)) return explain(option, "a path", value);
    if (!keep(self, bytes)) return false;
    *(const char **)field = PyBytes_AsString(bytes);
    digest(self, PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes) + 1);
    return true;
}

bool read_text(call *self, const keyword *option, PyObject *value, void *field) {
    return is_text(value) ? read_path(self, option, value, field)
                          : refuse_type(option, "a str", value);
}

/* Reads one value, or each of an iterable, into an array. `list` is its pointer and its count. */
static bool read_list(call *self, const keyword *option, PyObject *value, option_reader *read_item,
                      size_t item_bytes, void *list) {
    bool is_one = is_text(value) || !PyObject_HasAttrString(value, "__iter__");
    PyObject *items = keep(self, is_one ? PyTuple_Pack(1, value) : PySequence_Tuple(value));
    if (!items) return false;
    size_t count = (size_t)PyTuple_Size(items);
    char *array = call_memory(self, count * item_bytes);
    if (!array) return false;
    for (size_t i = 0; i < count; i++)
        if (!read_item(self, option, PyTuple_GetItem(items, (Py_ssize_t)i), array + i * item_bytes))
            return false;
    memcpy(list, &(seine_paths){.items = (const void *)array, .count = count}, sizeof(seine_paths));
    return true;
}

bool read_paths(call *self, const keyword *option, PyObject *value, void *field) {
    return read_list(self, option, value, read_path, sizeof(char *), field);
}

bool read_texts(call *self, const keyword *option, PyObject *value, void *field) {
    return read_list(self, option, value, read_text, sizeof(char *), field);
}

bool read_choice(call *self, const keyword *option, PyObject *value, void *field) {
    const char *text = "", *choice = option->choices;
    if (!read_text(self, option, value, (void *)&text)) return false;
    for (unsigned position = 0; *choice; position++) {
        size_t size = strcspn(choice, "|");
        if (size == strlen(text) && !strncmp(choice, text, size))
            return store(self, field, &position, sizeof position);
        choice += size + (choice[size] != '\0');
    }
    PyErr_Format(PyExc_ValueError, "%s is %R, but must be one of %s", option->name, value,
                 option->choices);
    return false;
}

static bool whole_number(const keyword *option, PyObject *value, long long least, long long most,
                         long long *number) {
    if (PyBool_Check(value) || !PyIndex_Check(value)) return refuse_type(option, "an int", value);
    int overflow;
    *number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (PyErr_Occurred()) return false;
    if (!overflow && *number >= least && *number <= most) return true;
    PyErr_Format(PyExc_ValueError, "%s is %R, but must be from %lld to %lld", option->name, value,
                 least, most);
    return false;
}

static bool read_int(call *self, const keyword *option, PyObject *value, void *field, int least,
                     int for_zero) {
    long long number = 0;
    return whole_number(option, value, least, INT_MAX, &number) &&
           store(self, field, &(int){number ? (int)number : for_zero}, sizeof(int));
}

bool read_number(call *self, const keyword *option, PyObject *value, void *field) {
    return read_int(self, option, value, field, 0, 0);
}

bool read_count(call *self, const keyword *option, PyObject *value, void *field) {
    return read_int(self, option, value, field, 1, 0);
}

bool read_minimum(call *self, const keyword *option, PyObject *value, void *field) {
    return read_int(self, option, value, field, 0, 1);
}

bool read_limit(call *self, const keyword *option, PyObject *value, void *field) {
    return read_int(self, option, value, field, 0, -1);
}

bool read_optional_int(call *self, const keyword *option, PyObject *value, void *field) {
    void *number = *(void **)field = call_memory(self, sizeof(int));
    return number && read_int(self, option, value, number, INT_MIN, 0);
}

bool read_numbers(call *self, const keyword *option, PyObject *value, void *field) {
    return read_list(self, option, value, read_count, sizeof(unsigned), field);
}

static bool read_taxid(call *self, const keyword *option, PyObject *value, void *field) {
    long long number = 0;
    return whole_number(option, value, 0, LLONG_MAX, &number) &&
           store(self, field, &number, sizeof number);
}

bool read_taxids(call *self, const keyword *option, PyObject *value, void *field) {
    return read_list(self, option, value, read_taxid, sizeof(uint64_t), field) &&
           (((seine_taxids *)field)->count || refuse_value(option, "one taxid or more", value));
}

bool read_real(call *self, const keyword *option, PyObject *value, void *field) {
    double number = PyFloat_AsDouble(value);
    if (PyErr_Occurred()) return explain(option, "a number", value);
    return number >= 0 && isfinite(number) ? store(self, field, &number, sizeof number)
                                           : refuse_value(option, "a number from 0", value);
}

bool read_threshold(call *self, const keyword *option, PyObject *value, void *field) {
    if (!read_real(self, option, value, field)) return false;
    if (*(double *)field == 0) *(double *)field = -1;
    return true;
}

bool read_size(call *self, const keyword *option, PyObject *value, void *field) {
    PyObject *word = keep(self, PyObject_Str(value));
    const char *text = "";
    return word && read_text(self, option, word, (void *)&text) &&
           (seine_parse_size(text, field) ||
            refuse_value(option, "a number of bytes, or a size such as '8G'", value));
}

/* The letters are not copied: an ASCII str holds its own bytes, and neither type can change. */
static bool borrow_letters(const keyword *option, PyObject *value, const char **letters,
                           size_t *length) {
    Py_ssize_t size = 0;
    if (!is_text(value)) return refuse_type(option, "sequences as str or bytes", value);
    if (!PyArg_Parse(value, "s#", letters, &size)) return false;
    *length = (size_t)size;
    if (PyBytes_Check(value) || PyUnicode_GetLength(value) == size) return true;
    PyErr_Format(PyExc_ValueError, "%s has a character that is not ASCII", option->name);
    return false;
}

/* Most names are ASCII, and need no copy. */
static bool read_name(call *self, const keyword *option, PyObject *value, const char **name) {
    if (!is_text(value)) return refuse_type(option, "names as str", value);
    if (PyArg_Parse(value, "s", name)) return true;
    PyErr_Clear();
    return read_path(self, option, value, (void *)name);
}

/* The value is a tuple of the letters, beside a tuple of the names or None. */
bool read_sequences(call *self, const keyword *option, PyObject *value, void *field) {
    PyObject *all_letters, *all_names;
    if (!PyArg_ParseTuple(value, "O!O", &PyTuple_Type, &all_letters, &all_names) ||
        !keep(self, new_reference(value)))
        return false;
    Py_ssize_t count = PyTuple_Size(all_letters);
    seine_sequences *sequences = call_memory(
        self, sizeof *sequences + (size_t)count * (2 * sizeof(char *) + sizeof(size_t)));
    if (!sequences) return false;
    const char **letters = (const char **)(sequences + 1), **names = letters + count;
    size_t *lengths = (size_t *)(names + count);
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!borrow_letters(option, PyTuple_GetItem(all_letters, i), letters + i, lengths + i))
            return false;
        if (all_names == Py_None) continue;
        PyObject *name = PyTuple_GetItem(all_names, i);
        if (!name || !read_name(self, option, name, names + i)) return false;
    }
    *sequences = (seine_sequences){.letters = letters,
                                   .lengths = lengths,
                                   .names = all_names == Py_None ? NULL : names,
                                   .count = (size_t)count};
    *(const seine_sequences **)field = sequences;
    return true;
}

bool read_options(call *self, const keyword *options, PyObject *values) {
    PyObject *own = keep(self, PyDict_Copy(values)), *name, *value;
    for (Py_ssize_t at = 0; own && PyDict_Next(own, &at, &name, &value);) {
        const keyword *found = options;
        while (found->name &&
               !(PyUnicode_Check(name) && !PyUnicode_CompareWithASCIIString(name, found->name)))
            found++;
        if (!found->name) {
            PyErr_Format(PyExc_TypeError, "unexpected keyword argument %R", name);
            return false;
        }
        if (value == Py_None) continue;
        digest(self, &found->offset, sizeof found->offset);
        if (!found->read(self, found, value, (char *)self + found->offset)) return false;
    }
    return own != NULL;
}
