vg_library(vg_matcher SOURCES index.c sieve.c USES vg_base vg_template)
vg_library(vg_gallery SOURCES cache.c gallery.c library.c matching.c
           USES vg_config vg_matcher vg_message vg_store PRIVATE vg_log vg_metrics ext::hiredis)
vg_library(vg_matcher_service SOURCES service.c USES vg_rpc PRIVATE vg_gallery)
