file(GLOB templates CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/include/halostream/*.h ${PROJECT_SOURCE_DIR}/kernels/*.[ch]
     ${PROJECT_SOURCE_DIR}/kernels/cpu/* ${PROJECT_SOURCE_DIR}/kernels/cuda/*)
list(APPEND templates src/base/box.h)
list(TRANSFORM templates PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE template_paths)
add_custom_command(OUTPUT templates.c DEPENDS templates.cmake ${template_paths} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${templates}" -DOUTPUT=templates.c
            -P ${CMAKE_CURRENT_SOURCE_DIR}/templates.cmake)

add_layer(model
    SOURCES analysis.c cache.c compiler.c initial.c keys.c model.c regions.c scan.c source.c trial.c walls.c
            ${CMAKE_CURRENT_BINARY_DIR}/templates.c
    USES layer_sweeps layer_deck layer_store
    PRIVATE OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)

# A user's model is compiled for the GPUs that the built-in ones are.
set(architectures "")
if(HALOSTREAM_HAS_CUDA)
    set(architectures ${CMAKE_CUDA_ARCHITECTURES})
    if(architectures STREQUAL "native")
        set(architectures ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
    endif()
    list(TRANSFORM architectures REPLACE "^(all.*)" "-arch=\\1")
    list(TRANSFORM architectures REPLACE "^([0-9a-z]+)$" "\\1-real;\\1-virtual")
    list(TRANSFORM architectures REPLACE "^(.+)-real$" "-gencode=arch=compute_\\1,code=sm_\\1")
    list(TRANSFORM architectures REPLACE "^(.+)-virtual$" "-gencode=arch=compute_\\1,code=compute_\\1")
    list(APPEND architectures ${flags_for_later_gpus})
endif()
list(JOIN architectures " " architectures)
set_property(SOURCE compiler.c PROPERTY COMPILE_DEFINITIONS BUILT_FOR="${CMAKE_SYSTEM_PROCESSOR}"
             BUILT_WITH_NVCC="${CMAKE_CUDA_COMPILER}" BUILT_ARCHITECTURES="${architectures}")
