#pragma once

#include "config/settings.h"

extern const WeftSetting weft_bluegene_settings[];

void weft_bg_apply_preset(WeftSettings *settings);
