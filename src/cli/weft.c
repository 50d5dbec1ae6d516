/* The program: the library's command line with nothing added. */
#include <weft/weft.h>

int main(int argc, char **argv)
{
    (void)argc;
    return weft_main(NULL, argv);
}
