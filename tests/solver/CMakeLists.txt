add_preload(faults faults.c)

add_executable(halostream-watched watched_start.c)
target_link_libraries(halostream-watched PRIVATE program_objects gpu_back_end)
target_link_options(halostream-watched PRIVATE LINKER:--wrap=device_select_gpu)

function(add_solver_tests ranks)
    foreach(topic ${ARGN})
        add_python_test(solver.${topic} FILE test_${topic}.py LABELS solver RANKS ${ranks})
    endforeach()
endfunction()

add_solver_tests(1 stopping)
add_solver_tests(2 command_line heat launch stokes)
add_solver_tests(4 accuracy bad_input commands shapes solving splits tiles walls)
add_solver_tests(8 pairs points transports)
add_solver_tests(12 invariance)
set_tests_properties(solver.pairs solver.stopping PROPERTIES COST 1000) # the longest start first
add_python_test(solver.stress FILE . LABELS solver stress MARK "stress and not gpu")
add_python_test(solver_gpu FILE . LABELS solver gpu MARK "gpu and not stress")
add_python_test(solver_gpu_huge FILE . LABELS solver gpu stress MARK "gpu and stress")
