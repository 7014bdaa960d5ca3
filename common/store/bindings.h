/* What the sealed columns that both the coordinator and the matcher open are bound to. */
#pragma once

#include "common/crypto/seal.h"

/* subjects.template_key, under the site's template key. */
static inline vg_binding vg_template_key_binding(int64_t subject) {
    return (vg_binding){"template key", subject};
}

/* vectors.sealed, under the subject's template key: the scan vector of each sample, one after another. */
static inline vg_binding vg_vectors_binding(int64_t subject, int64_t palm, const char *model) {
    return (vg_binding){"scan vector", subject, palm, model};
}

/* templates.sealed and its cache entry, under the subject's template key: a TemplateSet. */
static inline vg_binding vg_templates_binding(int64_t subject, int64_t palm, const char *model) {
    return (vg_binding){"template", subject, palm, model};
}
