/* The config.json of a model on Hugging Face. */
#pragma once

#include "workload/training/transformer.h"

bool weft_read_hugging_face(const char *path, WeftTransformer *model, GError **error);
