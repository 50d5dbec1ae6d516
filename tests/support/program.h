/* Runs the weft program as a user would, and reads its JSON. */
#pragma once

#include "config/settings.h"
#include "support/support.h"

/* One of the texts that follow. */
#define PICK(random, ...)                                                                          \
    ((const char *[]){ __VA_ARGS__ })[g_rand_int_range(                                            \
        random, 0, G_N_ELEMENTS(((const char *[]){ __VA_ARGS__ })))]

typedef struct {
    int status;
    char *out, *err;
} Finished;

void finished_clear(Finished *finished);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Finished, finished_clear)

/* The formatted text is weft's arguments, quoted as for a shell. A crash fails the test. */
Finished run_program(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Runs a line of sh, for pipes and redirections. In it, "$0" is the program. */
Finished run_shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* 1 if a run lost messages of a finite workload, though no rank is left waiting; otherwise 0. */
int status_for_losses(json_t *document);

/* Adds --json and asserts that status. The caller owns the document. */
json_t *run_json(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Asserts that a path such as "runs.0.saturated" exists. The reference is borrowed. */
json_t *json_at(json_t *document, const char *dotted_path);
double number_at(json_t *document, const char *dotted_path);
const char *text_at(json_t *document, const char *dotted_path);

/* Status 2, nothing on standard output, and one line on standard error that contains `cause`. */
void assert_refused(const char *arguments, const char *cause);
