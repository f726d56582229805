# The compiled half of `import halostream`. pip names the Python; other builds look for one.

# The first python3 on the PATH is often not the one that the system's packages belong to.
function(find_python_with variable modules)
    if(${variable})
        return()
    endif()
    string(REPLACE ":" ";" folders "$ENV{PATH}:/usr/bin")
    foreach(folder ${folders})
        execute_process(COMMAND ${folder}/python3 -c "import ${modules}"
                        RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
        if(status EQUAL 0)
            set(${variable} ${folder}/python3 CACHE FILEPATH "A Python with ${modules}" FORCE)
            return()
        endif()
    endforeach()
endfunction()

# add_binding(TARGET FOLDER BACK-END...): the module _halostream, with the library linked in.
function(add_binding target folder)
    add_library(${target} MODULE $<TARGET_OBJECTS:binding_objects>)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C
        PREFIX "" OUTPUT_NAME _halostream SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${folder})
    target_link_libraries(${target} PRIVATE layer_halo ${ARGN})
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/halostream ${folder}/halostream SYMBOLIC)
endfunction()

function(generate_binding)
    set(source ${PROJECT_BINARY_DIR}/binding.c)
    set(generator ${PROJECT_SOURCE_DIR}/cmake/generate_binding.py)
    add_custom_command(OUTPUT ${source}
        COMMAND Python::Interpreter ${generator} ${CMAKE_C_COMPILER} ${PROJECT_SOURCE_DIR}/include ${source}
        DEPENDS ${generator} include/halostream.h include/halostream/types.h VERBATIM)
    add_library(binding_objects OBJECT ${source})
    target_link_libraries(binding_objects PRIVATE layer_halo Python::Module)
    target_compile_definitions(binding_objects PRIVATE
        "MPI_LIBRARIES=\"$<JOIN:${MPI_C_LIBRARIES}, >\"")
    # cffi's code is not held to this project's warnings, nor shown to clang-tidy.
    target_compile_options(binding_objects PRIVATE -w)
    set_target_properties(binding_objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

set(wanted_python 3.11 COMPONENTS Interpreter Development.Module)
if(SKBUILD OR HALOSTREAM_SITE_PACKAGES)
    find_package(Python ${wanted_python} REQUIRED)
elseif(HALOSTREAM_BINDING AND NOT HALOSTREAM_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    # The sanitizers are left out because they must be loaded before all else, and Python is first.
    find_python_with(Python_EXECUTABLE "cffi, mpi4py, numpy")
    if(Python_EXECUTABLE)
        find_package(Python ${wanted_python})
    endif()
    if(NOT Python_FOUND)
        message(STATUS "No Python has its headers, cffi, mpi4py and numpy: the binding is left out")
    endif()
endif()

if(Python_FOUND)
    generate_binding()
    add_binding(binding ${PROJECT_BINARY_DIR}/python gpu_back_end)
endif()
if(SKBUILD)
    install_binary(binding DESTINATION ${SKBUILD_PLATLIB_DIR})
elseif(HALOSTREAM_SITE_PACKAGES)
    install_binary(binding DESTINATION ${HALOSTREAM_SITE_PACKAGES})
    install(DIRECTORY python/halostream DESTINATION ${HALOSTREAM_SITE_PACKAGES} PATTERN __pycache__ EXCLUDE)
endif()
