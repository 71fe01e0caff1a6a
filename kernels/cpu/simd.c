#include "kernels/cpu/simd.h"

#include <stdlib.h>
#include <string.h>

extern const seine_simd seine_table_portable, seine_table_avx2, seine_table_avx512;

seine_status seine_simd_choose(const seine_simd **simd, seine_error *err) {
    const seine_simd *usable[3] = {&seine_table_portable};
    unsigned n_usable = 1;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        usable[n_usable++] = &seine_table_avx2;
        if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vpopcntdq"))
            usable[n_usable++] = &seine_table_avx512;
    }
#endif
    const char *wanted = getenv("SEINE_SIMD");
    *simd = usable[n_usable - 1];
    if (!wanted || !*wanted) return SEINE_OK;
    for (unsigned i = 0; i < n_usable; i++) {
        if (strcmp(usable[i]->name, wanted) != 0) continue;
        *simd = usable[i];
        return SEINE_OK;
    }
    return seine_invalid(err,
                         "SEINE_SIMD=%s is not available: of portable, avx2 and avx512, this "
                         "CPU goes up to %s",
                         wanted, (*simd)->name);
}
