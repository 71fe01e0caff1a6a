#include "src/base/team.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct {
    seine_member function;
    void *shared;
    pthread_mutex_t gate;
    bool complete;
} team;

typedef struct {
    team *team;
    pthread_t thread;
    unsigned index;
    seine_status status;
    seine_error err;
} member;

static void *run_member(void *argument) {
    member *self = argument;
    pthread_mutex_lock(&self->team->gate);
    bool complete = self->team->complete;
    pthread_mutex_unlock(&self->team->gate);
    if (complete) self->status = self->team->function(self->team->shared, self->index, &self->err);
    return NULL;
}

seine_status seine_team_run(unsigned n_members, seine_member function, void *shared,
                            seine_error *err) {
    if (n_members <= 1) return function(shared, 0, err);
    member *members = calloc(n_members, sizeof *members);
    team all = {function, shared, PTHREAD_MUTEX_INITIALIZER, false};
    int refusal = members ? 0 : ENOMEM;
    unsigned started = 1;

    pthread_mutex_lock(&all.gate);
    while (!refusal && started < n_members) {
        members[started].team = &all;
        members[started].index = started;
        refusal = pthread_create(&members[started].thread, NULL, run_member, &members[started]);
        started += !refusal;
    }
    all.complete = !refusal;
    pthread_mutex_unlock(&all.gate);

    seine_status status = refusal ? SEINE_OK : function(shared, 0, err);
    for (unsigned i = 1; i < started; i++) {
        pthread_join(members[i].thread, NULL);
        if (members[i].status && (!status || status == SEINE_STOPPED)) {
            status = members[i].status;
            *err = members[i].err;
        }
    }
    free(members);
    if (!refusal) return status;
    /* Other ranks may be waiting for members that never ran. */
    errno = refusal;
    seine_error_set_errno(err, "cannot start %u threads", n_members);
    return SEINE_RANKS_LOST;
}
