/* A command runs on a thread of its own, while its caller waits. The library's threads hand their
 * messages and progress to the caller, so they never touch Python, and Python runs signal handlers
 * and callbacks where it always would. */
#include "python/native/native.h"

#include <pthread.h>
#include <semaphore.h>

/* A signal ends a wait only if it comes to the waiting thread, so the wait is also timed. */
enum { WAIT_NANOSECONDS = 50000000, SECOND_NANOSECONDS = 1000000000 };

typedef struct {
    enum { MESSAGE, PROGRESS, END } kind;
    const char *text;
    seine_severity severity;
    uint64_t done, total;
} event;

struct running {
    const command *command;
    call *call;
    bool wants_progress;
    _Atomic bool is_cancelled;
    pthread_mutex_t lock; /* held from when an event is set until it has been handled */
    event event;
    sem_t has_event, is_handled;
};

static void hand_over(running *self, event what) {
    pthread_mutex_lock(&self->lock);
    self->event = what;
    sem_post(&self->has_event);
    while (what.kind != END && sem_wait(&self->is_handled))
        continue;
    pthread_mutex_unlock(&self->lock);
}

static void on_message(void *owner, seine_severity severity, const char *text) {
    running *self = ((session *)owner)->running;
    if (self) hand_over(self, (event){.kind = MESSAGE, .text = text, .severity = severity});
}

static void on_progress(void *owner, const char *phase, uint64_t done, uint64_t total) {
    running *self = ((session *)owner)->running;
    if (self && self->wants_progress && phase)
        hand_over(self, (event){.kind = PROGRESS, .text = phase, .done = done, .total = total});
}

bool is_cancelled(void *owner) {
    const session *self = owner;
    return self->is_stopped || (self->running && self->running->is_cancelled);
}

void set_callbacks(seine_context_options *options, session *owner) {
    options->on_message = on_message;
    options->on_progress = on_progress;
    options->should_cancel = is_cancelled;
    options->user = owner;
}

static void *run(void *argument) {
    running *self = argument;
    run_command(self->command, self->call);
    hand_over(self, (event){.kind = END});
    return NULL;
}

static bool await_event(running *self) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += WAIT_NANOSECONDS;
    until.tv_sec += until.tv_nsec / SECOND_NANOSECONDS;
    until.tv_nsec %= SECOND_NANOSECONDS;
    PyThreadState *state = PyEval_SaveThread();
    bool has_event = !sem_timedwait(&self->has_event, &until);
    PyEval_RestoreThread(state);
    return has_event;
}

static bool handle(const event *what, PyObject *message_callback, PyObject *progress_callback) {
    PyObject *result = what->kind == MESSAGE
                           ? PyObject_CallFunction(message_callback, "iN", (int)what->severity,
                                                   text_of(what->text))
                           : PyObject_CallFunction(progress_callback, "sKK", what->text,
                                                   (unsigned long long)what->done,
                                                   (unsigned long long)what->total);
    Py_XDECREF(result);
    return result != NULL;
}

/* The first exception cancels the command, and is put aside until that has ended. The callback must
 * still hear of a lost rank, since the command may then never end. */
static bool serve(running *self, PyObject *message_callback, PyObject *progress_callback) {
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    for (;;) {
        bool has_event = await_event(self), is_well = type || !PyErr_CheckSignals();
        if (!is_well) PyErr_Fetch(&type, &value, &traceback);
        if (has_event && self->event.kind == END) break;
        if (has_event && (!type || self->event.severity == SEINE_FATAL) &&
            !handle(&self->event, message_callback, progress_callback)) {
            if (type)
                PyErr_Clear();
            else
                PyErr_Fetch(&type, &value, &traceback);
        }
        self->is_cancelled = type != NULL;
        if (has_event) sem_post(&self->is_handled);
    }
    PyErr_Restore(type, value, traceback);
    return !type;
}

bool run_and_wait(const command *which, call *self, PyObject *message_callback,
                  PyObject *progress_callback) {
    if (self->is_quick) {
        PyThreadState *state = PyEval_SaveThread();
        run_command(which, self);
        PyEval_RestoreThread(state);
        return true;
    }
    running job = {.command = which,
                   .call = self,
                   .wants_progress = progress_callback != Py_None,
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&job.has_event, 0, 0);
    sem_init(&job.is_handled, 0, 0);
    self->session->running = &job;
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run, &job);
    bool has_started = !errno,
         is_well = has_started && serve(&job, message_callback, progress_callback);
    if (has_started)
        pthread_join(thread, NULL);
    else
        PyErr_SetFromErrno(PyExc_OSError);
    self->session->running = NULL;
    return is_well;
}
