/* libFuzzer's entry points, for scripts/fuzz. WEFT_FUZZ_TARGET names the target; without it, the
 * program lists them. */
#include "fuzz/targets.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum {
    LONGEST_INPUT_CPU_S = 20,
};

int start_fuzzing(void) __asm__("LLVMFuzzerInitialize");
int fuzz_input(const uint8_t *bytes, size_t length) __asm__("LLVMFuzzerTestOneInput");

static const FuzzTarget *chosen_target(void)
{
    size_t index = 0;
    while (fuzz_target_at(index) &&
           g_strcmp0(fuzz_target_at(index)->name, g_getenv("WEFT_FUZZ_TARGET")) != 0)
        index++;
    return fuzz_target_at(index);
}

static void report_hang(int signal_number)
{
    abort();
}

int start_fuzzing(void)
{
    (void)signal(SIGPROF, report_hang);
    if (chosen_target())
        return 0;
    for (size_t i = 0; fuzz_target_at(i); i++)
        puts(fuzz_target_at(i)->name);
    exit(0);
}

int fuzz_input(const uint8_t *bytes, size_t length)
{
    /* libFuzzer's own limit is in wall time, which a busy machine would exceed. */
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = LONGEST_INPUT_CPU_S }, NULL);
    fuzz_once(chosen_target(), bytes, length);
    return 0;
}
