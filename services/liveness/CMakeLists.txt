vg_library(vg_liveness USES vg_hand vg_image vg_model PRIVATE ext::blas ext::fftw ext::svm)
vg_library(vg_liveness_service SOURCES service.c USES vg_rpc PRIVATE vg_liveness)
