#include "support/mpirun.h"

#include <unistd.h>

static bool has_mpi(void)
{
    g_autofree char *folder = g_path_get_dirname(WEFT_PROGRAM);
    g_autofree char *module = g_build_filename(folder, "weft-mpi.so", NULL);
    g_autofree char *launcher = g_find_program_in_path("mpirun");
    return launcher && g_file_test(module, G_FILE_TEST_EXISTS);
}

void skip_without_mpi(void)
{
    if (has_mpi() && cases_a_step(2) == 1)
        return;
    print_message("needs Open MPI, and a build without the sanitisers\n");
    skip();
}

const char *mpirun(unsigned ranks)
{
    /* Tests share the cores, so a rank that waits must give up its own. */
    g_autofree char *line = g_strdup_printf(
        "mpirun -n %u --host localhost --timeout 240 --oversubscribe --bind-to none --mca pml ob1 "
        "--mca btl self,vader --mca mpi_yield_when_idle 1 --mca odls_base_sigkill_timeout 0 %s",
        ranks, geteuid() == 0 ? "--allow-run-as-root" : "");
    return g_intern_string(line);
}
