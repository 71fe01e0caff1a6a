/* The CPU backend's marker table. */
#include "kernels/cpu/tasks.h"
#include "src/base/clock.h"

static void extract(seine_stream *stream, const seine_kmers *kmers, const seine_extract_job *job) {
    double began = seine_seconds();
    stream->device->simd->extract_markers(kmers, job);
    stream->kernel_seconds += seine_seconds() - began;
}

const seine_marker_table seine_cpu_markers = {.extract = extract};
