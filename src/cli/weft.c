/* The program: the library's command line, and the handlers that a library may not install. */
#include "cli/study.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <weft/weft.h>

/* The finished points are in their file already. Dying of the signal lets a shell stop its loop. */
static void say_farewell(int number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler): it only returns an address */
    const char *message = interruption_message();
    ssize_t written G_GNUC_UNUSED = write(STDERR_FILENO, message, strlen(message));
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* A signal that is ignored, as in a background job, stays so. */
static void heed(int number)
{
    struct sigaction old;
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(number, &(struct sigaction){ .sa_handler = say_farewell }, NULL);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    heed(SIGINT);
    heed(SIGTERM);
    return weft_main(NULL, argv);
}
