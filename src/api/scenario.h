/* A subject, as the library's callers see it. */
#pragma once

#include "experiment/subject.h"

struct WeftScenario {
    WeftSubject *subject;
};
