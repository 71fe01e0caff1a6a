#include "src/runtime/driver.h"

#include <dlfcn.h>
#include <stddef.h>

#define LOOK_UP(field, name) .field = (__typeof__(((seine_driver){0}).field))dlsym(library, name)

seine_driver seine_driver_load(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) return (seine_driver){0};
    return (seine_driver){
        LOOK_UP(get_current, "cuCtxGetCurrent"), LOOK_UP(set_current, "cuCtxSetCurrent"),
        LOOK_UP(get_device, "cuDeviceGet"), LOOK_UP(get_id, "cuDeviceGetUuid_v2")};
}

seine_gpu_id seine_driver_gpu_id(const seine_driver *driver, int ordinal) {
    seine_gpu_id id;
    int device;
    bool known = driver->get_device && driver->get_id && !driver->get_device(&device, ordinal) &&
                 !driver->get_id(&id, device);
    return known ? id : (seine_gpu_id){{0}};
}

seine_current_device seine_current_device_note(const seine_driver *driver) {
    seine_current_device noted = {.set_current = driver->set_current};
    /* This fails in a process that has not started CUDA, where nothing is current. */
    if (driver->get_current && driver->get_current(&noted.context)) noted.context = NULL;
    return noted;
}

void seine_current_device_restore(const seine_current_device *noted) {
    if (noted->set_current) (void)noted->set_current(noted->context);
}
