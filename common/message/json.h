/* Messages as JSON, for the command line. */
#pragma once

#include <jansson.h>

/* A new object with the fields under their proto names. Enums are as vg_enum_name gives them (null when
 * unspecified), times are RFC 3339, and absent messages and bytes fields are left out. */
json_t *vg_message_json(const void *message);
