/* From a spec or a file to a fabric. */
#pragma once

#include "base/text.h"
#include "fabric/fabric.h"

/* Builds a spec such as torus:4x4. */
WeftFabric *weft_fabric_generate(const char *spec, GError **error);
/* The same, with so many adapters in a node if the spec could say how many and does not. */
WeftFabric *weft_fabric_generate_on_rails(const char *spec, uint32_t rails, GError **error);

/* Reads a fabric file, recognising its format by content. */
WeftFabric *weft_fabric_read(const WeftText *text, GError **error);

/* The same, with the names of a node-name map in place of the devices' descriptions. */
WeftFabric *weft_fabric_read_named(const WeftText *text, const WeftText *name_map, GError **error);

/* For help: each kind of spec and each format of file, with an example or a few words. */
char *weft_fabric_describe_sources(void);
