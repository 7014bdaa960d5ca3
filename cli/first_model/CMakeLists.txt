set(VEINGATE_FIRST_MODEL "" CACHE STRING "A projection to embed, instead of training one on synthetic hands")
if(VEINGATE_FIRST_MODEL)
  set(model ${VEINGATE_FIRST_MODEL})
else()
  set(model ${PROJECT_BINARY_DIR}/first.model)
endif()

add_executable(train_first_model EXCLUDE_FROM_ALL train.c)
target_link_libraries(train_first_model PRIVATE vg_capture vg_preprocess vg_feature ext::blas)
if(NOT VEINGATE_FIRST_MODEL)
  add_custom_command(OUTPUT ${model} COMMAND train_first_model ${model} DEPENDS train_first_model
                     COMMENT "Training the first projection on synthetic hands")
endif()

vg_library(vg_first_model SOURCES first_model.c USES vg_model PRIVATE vg_template)
set_source_files_properties(first_model.c PROPERTIES OBJECT_DEPENDS ${model}
                            COMPILE_DEFINITIONS VG_FIRST_MODEL_PATH="${model}")
