/* Starting and ending a context, and `topo`. */
#include "python/native/commands.h"

#include <pthread.h>
#include <unistd.h>

static const keyword start_options[] = {
    CHOICE("backend", context.backend, "auto|cuda|cpu"),
    CHOICE("placement", context.placement, "auto|replicated|sharded|turns"),
    OPTION("memory", size, context.memory_bytes),
    OPTION("device_memory", size, context.device_memory_bytes),
    OPTION("scratch", path, context.scratch_folder),
    OPTION("threads", number, context.threads),
    OPTION("gpu", optional_int, gpu),
    OPTION("comm", optional_int, communicator),
    {0}};

static bool prepare_start(call *self) {
    session *owner = self->session;
    Py_XDECREF(owner->settings);
    owner->settings = new_reference(self->kept);
    owner->process = getpid();
    owner->has_ranks = self->communicator != NULL;
    set_callbacks(&self->context, owner);
    self->context.chooses_gpu = self->gpu != NULL;
    self->context.gpu = self->gpu ? (unsigned)*self->gpu : 0;
    return true;
}

static void exit_at_once(int status, void *unused) {
    (void)unused;
    (void)fflush(NULL);
    _exit(status);
}

/* CUDA's exit handlers would tear down a GPU that the child does not have. The last handler to be
 * registered runs first, after the interpreter has finished. */
static void skip_exit_handlers(void) { (void)on_exit(exit_at_once, NULL); }
static void watch_forks(void) { (void)pthread_atfork(NULL, NULL, skip_exit_handlers); }

static seine_status start(call *self) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (self->gpu && *self->gpu < 0) return invalid(self, "gpu must be a number from 0");
    seine_context **context = &self->session->context;
    seine_status status = self->communicator
                              ? seine_context_create_mpi_handle(*self->communicator, &self->context,
                                                                context, &self->err)
                              : seine_context_create(&self->context, context, &self->err);
    if (!status && !strcmp(seine_context_backend(*context), "cuda"))
        pthread_once(&once, watch_forks);
    return status;
}

static seine_status close_all(call *self) {
    session *owner = self->session;
    seine_index_close(owner->index);
    seine_kraken_close(owner->database);
    seine_context_destroy(owner->context);
    owner->index = NULL;
    owner->database = NULL;
    owner->context = NULL;
    return SEINE_OK;
}

static seine_status topo(call *self) {
    return seine_context_topology(self->session->context, &self->text, &self->err);
}

const command context_commands[] = {
    {"start", NEEDS_NOTHING, start_options, start, .prepare = prepare_start, .is_local = true},
    {"close", NEEDS_NOTHING, no_options, close_all, .is_local = true},
    {"topo", NEEDS_CONTEXT, no_options, topo},
    {0}};
