/* A subject's fields as the columns of a sheet. A column has its field's name. */
#pragma once

#include "services/coordinator/sheet/sheet.h"
#include "services/coordinator/sheet/values.h"

typedef const ProtobufCFieldDescriptor vg_column;

/* The fields that a caller may set, ending in NULL. */
extern const char *const vg_column_names[];

/* By heading, in any letter case and with spaces for underscores; NULL if it is not one of ours. */
vg_column *vg_column_named(const char *heading);

/* For vg_sheet_read: how many of the row's cells name a column, or 0 if none names the subject. */
int vg_rate_subject_header(const vg_sheet_row *row);

/* Sets the field from text; empty text clears it. */
VG_MUST_USE vg_status vg_column_parse(vg_arena *arena, vg_column *column, const char *text,
                                      vg_date_style style, PbSubject *subject);

/* The text that would set the field as it is. */
const char *vg_column_text(vg_arena *arena, vg_column *column, const PbSubject *subject);
