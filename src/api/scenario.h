/* A subject, as the library's callers see it. */
#pragma once

#include "scenario/subject.h"

struct WeftScenario {
    WeftSubject *subject;
};
