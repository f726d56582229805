# Languages, warnings and floating-point rules.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The same bits from every compiler: no fast math, which icx and nvc take by default, and no
# contraction of multiply-adds, which each does differently. The stencils call fma.
# Nothing traps, and GCC must know that to vectorise a stage with a condition in it.
set(gcc_warnings -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wformat=2 -Wvla)
if(CMAKE_C_COMPILER_ID MATCHES "Clang|LLVM") # members left 0, and & between clean-ups, are meant
    list(APPEND gcc_warnings -Wno-missing-field-initializers -Wno-bitwise-instead-of-logical
                             -Wno-unknown-warning-option)
endif()
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    set(c_flags ${gcc_warnings} -fno-fast-math -ffp-contract=off -fno-trapping-math)
elseif(CMAKE_C_COMPILER_ID STREQUAL "IntelLLVM")
    set(c_flags ${gcc_warnings} -fp-model=precise -ffp-contract=off)
elseif(CMAKE_C_COMPILER_ID STREQUAL "NVHPC")
    set(c_flags -Kieee -Mnofma -Mvect=noassoc)
else()
    message(WARNING "Results may differ from other builds', unless CMAKE_C_FLAGS switches off "
                    "fast math and contraction for this compiler, ${CMAKE_C_COMPILER_ID}")
endif()
set(cuda_flags --fmad=false --threads=0 -Xcompiler=-Wall,-Wextra,-fno-exceptions,-fno-threadsafe-statics)
if(HALOSTREAM_WERROR)
    if(c_flags)
        list(APPEND c_flags -Werror)
    endif()
    list(APPEND cuda_flags -Werror=all-warnings)
endif()
if(HALOSTREAM_SANITIZE)
    list(APPEND c_flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)

set(HALOSTREAM_HAS_CUDA ${HALOSTREAM_CUDA})
if(HALOSTREAM_CUDA STREQUAL "AUTO")
    include(CheckLanguage)
    check_language(CUDA)
    set(HALOSTREAM_HAS_CUDA ${CMAKE_CUDA_COMPILER})
endif()

# Every generation from V100 on that this nvcc knows, and PTX for those to come. The kernels use
# nothing newer than the H100, so later GPUs are assembled from its PTX, which shortens the build.
# CMAKE_CUDA_ARCHITECTURES cannot say that, so they are given as flags.
function(default_cuda_targets architectures_variable flags_variable)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code
                    OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "sm_(70|75|80)\n" earlier "${known}")
    string(REGEX MATCHALL "sm_(100|120)\n" later "${known}")
    list(TRANSFORM earlier REPLACE "sm_(.*)\n" "\\1-real")
    list(TRANSFORM later REPLACE "(.*)\n" "-gencode=arch=compute_90,code=\\1")
    set(${architectures_variable} ${earlier} 90 PARENT_SCOPE)
    set(${flags_variable} ${later} PARENT_SCOPE)
endfunction()

if(HALOSTREAM_HAS_CUDA)
    set(architectures_were_chosen "${CMAKE_CUDA_ARCHITECTURES}$ENV{CUDAARCHS}")
    set(CMAKE_CUDA_STANDARD 17)
    set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
    set(CMAKE_CUDA_RUNTIME_LIBRARY None) # the device layer links it
    enable_language(CUDA)
    default_cuda_targets(architectures flags)
    if(NOT architectures_were_chosen)
        set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures" FORCE)
    endif()
    if(CMAKE_CUDA_ARCHITECTURES STREQUAL architectures)
        set(flags_for_later_gpus ${flags})
        add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${flags_for_later_gpus}>")
    endif()
endif()

set(oldest_cuda 12.0) # .ci/portability builds with it
if(HALOSTREAM_HAS_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS oldest_cuda)
    set(too_old "GPUs need CUDA ${oldest_cuda} or later, but ${CMAKE_CUDA_COMPILER} is "
                "${CMAKE_CUDA_COMPILER_VERSION}")
    if(NOT HALOSTREAM_CUDA STREQUAL "AUTO")
        message(FATAL_ERROR ${too_old})
    endif()
    message(WARNING ${too_old} ": building for CPUs only")
    set(HALOSTREAM_HAS_CUDA OFF)
endif()
