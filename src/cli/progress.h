/* A line on the terminal that shows how far a command is. */
#pragma once

#include "cli/arguments.h"
#include "run/run.h"

typedef struct ProgressLine ProgressLine;

/* Shows nothing until there has been something to wait for, and only if a person is watching. A
 * wait of over a minute is also announced where nobody is. */
ProgressLine *start_progress(const Arguments *arguments);
/* Erases the line for good. It must come before any output. */
void stop_progress(ProgressLine *line);
void free_progress(ProgressLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProgressLine, free_progress)

/* The line shows the set-up of these WeftSubject. */
void follow_subjects(ProgressLine *line, const GPtrArray *subjects);

/* The run options that the arguments ask for, which report to the line. */
WeftRunOptions run_options(ProgressLine *line, const Arguments *arguments);
