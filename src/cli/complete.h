/* `weft --complete LINE`, which answers the shell's completion from the program's own tables. */
#pragma once

#include "scenario/registry.h"

/* Prints, one to a line, what the last word of a command line could become. */
bool print_completions(const WeftRegistry *registry, const char *line, GError **error);
