# The library needs MPI, and CUDA where there is nvcc. The rest is for the programs.

find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

if(HALOSTREAM_HAS_CUDA)
    find_package(CUDAToolkit REQUIRED)
    if(HALOSTREAM_NCCL)
        find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV NCCL_HOME
                  PATH_SUFFIXES include)
        find_library(NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR} ENV NCCL_HOME PATH_SUFFIXES lib)
    endif()
endif()

function(import_library name header)
    find_path(${name}_INCLUDE_DIR ${header} ${ARGN})
    find_library(${name}_LIBRARY ${name} ${ARGN})
    if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
        add_library(external::${name} UNKNOWN IMPORTED)
        set_target_properties(external::${name} PROPERTIES
            IMPORTED_LOCATION ${${name}_LIBRARY}
            INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
    endif()
endfunction()

if(HALOSTREAM_PROGRAMS)
    find_package(OpenMP REQUIRED COMPONENTS C)
    option(HDF5_PREFER_PARALLEL "Take a parallel HDF5 where there are both kinds" ON)
    unset(HDF5_IS_PARALLEL CACHE) # FindHDF5 can mistake the last run's answer for a conflict
    find_package(HDF5 1.10 REQUIRED COMPONENTS C)
    import_library(yaml yaml.h REQUIRED)
    import_library(jansson jansson.h REQUIRED)
    import_library(cmocka cmocka.h)

    # conda keeps GNU's iconv beside these libraries, where its header hides the C library's.
    import_library(iconv iconv.h HINTS ${yaml_INCLUDE_DIR}/.. ${jansson_INCLUDE_DIR}/..
                   ${MPI_C_HEADER_DIR}/.. PATH_SUFFIXES include lib)
endif()
