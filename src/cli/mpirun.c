#include "cli/mpirun.h"

#include <dlfcn.h>

bool is_one_of_many_ranks(void)
{
    const char *size = g_getenv("OMPI_COMM_WORLD_SIZE");
    return size && g_ascii_strtoull(size, NULL, 10) > 1;
}

bool join_ranks(WeftWorld *world, GError **error)
{
    /* The run path leads to it. Open MPI's own plugins need its symbols to be global. */
    void *module = dlopen("weft-mpi.so", RTLD_NOW | RTLD_GLOBAL);
    WeftWorldJoiner *join = module ? (WeftWorldJoiner *)dlsym(module, "weft_mpi_join") : NULL;
    if (!join)
        return weft_refuse(error,
                           "this weft has no MPI (%s); build it with Open MPI, or leave out mpirun",
                           dlerror());
    join(world);
    return true;
}
