#include "base/memory.h"

#include "base/units.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    PROGRAM_BYTES = 16 << 20, /* with its libraries */
    SURE_BYTES = 4 << 20,
    HUGE_PAGE_BYTES = 2 << 20,
    /* The addresses that glibc reserves for a thread: its usual stack, and a heap. */
    THREAD_ADDRESS_BYTES = (8 + 64) << 20,
};

double weft_control_group_limit_bytes(const char *root, const char *group)
{
    double least = HUGE_VAL;
    g_autofree char *folder = g_strdup(group);
    for (char *end = folder + strlen(folder); end; end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *path = g_build_filename(root, folder, "memory.max", NULL);
        g_autofree char *limit = NULL;
        if (g_file_get_contents(path, &limit, NULL, NULL) && g_ascii_isdigit(*limit))
            least = MIN(least, g_ascii_strtod(limit, NULL));
    }
    return least;
}

static double address_space_bytes(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? (double)limit.rlim_cur : HUGE_VAL;
}

double weft_memory_limit_bytes(void)
{
    double limit = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    g_autofree char *membership = NULL;
    if (g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL) &&
        g_str_has_prefix(membership, "0::"))
        limit = fmin(limit,
                     weft_control_group_limit_bytes("/sys/fs/cgroup", g_strchomp(membership + 3)));
    return fmin(limit, address_space_bytes());
}

unsigned weft_threads_that_fit(unsigned wanted)
{
    return (unsigned)fmin(wanted, 1 + 0.25 * address_space_bytes() / THREAD_ADDRESS_BYTES);
}

bool weft_memory_check(double bytes, const char *what, GError **error)
{
    /* Runs ask at every pause, and finding the limit takes several files. */
    if (bytes < SURE_BYTES)
        return true;
    double limit = weft_memory_limit_bytes();
    /* Stacks, small allocations and the rest of the machine need some too. */
    if (bytes <= 0.8 * (limit - PROGRAM_BYTES))
        return true;
    return weft_refuse(error, "%s is too large for memory: it needs about %s, and there is %s",
                       what, weft_show_size(bytes).text, weft_show_size(limit).text);
}

void *weft_array_reserve(size_t count, size_t item_bytes)
{
    size_t bytes = MAX(count * item_bytes, 1);
    if (bytes < HUGE_PAGE_BYTES / 2)
        return g_aligned_alloc(1, bytes, WEFT_CACHE_LINE_BYTES);
    /* Events visit these arrays at random, and with small pages most visits miss the TLB. */
    bytes = (bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    void *array = g_aligned_alloc(1, bytes, HUGE_PAGE_BYTES);
    madvise(array, bytes, MADV_HUGEPAGE);
    return array;
}

void *weft_array_new(size_t count, size_t item_bytes)
{
    size_t bytes = count * item_bytes;
    void *array = weft_array_reserve(count, item_bytes);
    /* Pages that are given back read as zeros, and take no memory until they are used. */
    if (bytes >= HUGE_PAGE_BYTES / 2 && madvise(array, bytes, MADV_DONTNEED) == 0)
        return array;
    return memset(array, 0, bytes);
}
