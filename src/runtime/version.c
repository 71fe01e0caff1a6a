/* What this copy of the library was built with. */
#include <jansson.h>
#include <xxhash.h>

#include "src/runtime/context.h"

const char *seine_version(void) { return SEINE_VERSION; }

char *seine_build_details(void) {
    seine_buffer text = {0};
    const seine_simd *simd;
    seine_error unused;
    (void)!seine_simd_choose(&simd, &unused);
    seine_buffer_printf(&text, "backend cpu: %s\nbackend cuda: %s\n", simd->name,
                        seine_cuda_details() ? seine_cuda_details() : "not built in");
    seine_codecs_describe(&text);
    seine_buffer_printf(&text, "libraries: hwloc %s, Jansson %s, xxHash %u.%u.%u\n",
                        seine_topo_library_version(), JANSSON_VERSION, XXH_versionNumber() / 10000,
                        XXH_versionNumber() / 100 % 100, XXH_versionNumber() % 100);
    return seine_buffer_take(&text);
}
