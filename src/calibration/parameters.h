/* The settings that a calibration may move: NCCL's costs, less those that the user gave. */
#pragma once

#include "calibration/fit.h"
#include "config/settings.h"

typedef struct {
    const WeftSetting *setting;
    double initial; /* in its base unit */
    bool is_given;
} WeftParameter;

typedef struct {
    WeftParameter list[WEFT_MOST_PARAMETERS];
    size_t count;
} WeftParameters;

/* `resolved` are the user's settings as a testbed has them. */
WeftParameters weft_parameters_of(const WeftSettings *given, const WeftSettings *resolved);

/* Sets the problem's parameters and bounds, and returns the guess that changes nothing. */
WeftGuess weft_parameters_pose(const WeftParameters *parameters, WeftFitProblem *problem);

/* Sets all but the given ones, to four figures. */
void weft_parameters_apply(const WeftParameters *parameters, const double *shifts,
                           WeftSettings *settings);

/* The `parameters` of a result. */
json_t *weft_parameters_to_json(const WeftParameters *parameters, const WeftGuess *guess);
