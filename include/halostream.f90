! libhalostream for Fortran. Compile this file with your program; halostream.h describes each name.
!
! Grids, plans, loops and streams are type(c_ptr). A communicator is an integer: with mpi_f08, pass
! comm%MPI_VAL. What C indexes as [axis][side] is (side, axis) here. Cell indices start at 0, as in
! C. Where C accepts NULL, the argument is optional.
module halostream
    use, intrinsic :: iso_c_binding
    implicit none

    enum, bind(c)
        enumerator :: HS_OK, HS_ERROR_ARGUMENT, HS_ERROR_UNSUPPORTED, HS_ERROR_MEMORY, &
                      HS_ERROR_DEVICE, HS_ERROR_MPI, HS_ERROR_SYSTEM, HS_ERROR_TIMEOUT, &
                      HS_ERROR_LAUNCHER, HS_ERROR_RESULT
    end enum
    enum, bind(c)
        enumerator :: HS_DEVICE_AUTO, HS_DEVICE_CPU, HS_DEVICE_CUDA
    end enum
    enum, bind(c)
        enumerator :: HS_WALL_UNTOUCHED, HS_WALL_EVEN, HS_WALL_ODD, HS_WALL_ODD_ON_FACE, HS_WALL_OWN
    end enum
    enum, bind(c)
        enumerator :: HS_TYPE_BY_SIZE, HS_TYPE_FLOAT, HS_TYPE_DOUBLE, HS_TYPE_COMPLEX_FLOAT, &
                      HS_TYPE_COMPLEX_DOUBLE, HS_TYPE_INT32, HS_TYPE_INT64, HS_TYPE_BYTES
    end enum
    enum, bind(c)
        enumerator :: HS_TRANSPORT_AUTO, HS_TRANSPORT_STAGED, HS_TRANSPORT_MPI, HS_TRANSPORT_IPC, &
                      HS_TRANSPORT_NCCL, HS_TRANSPORT_SHM
    end enum
    enum, bind(c)
        enumerator :: HS_DELIVERY_AUTO, HS_DELIVERY_STORES, HS_DELIVERY_COPY_ENGINE
    end enum
    enum, bind(c)
        enumerator :: HS_PACKING_AUTO, HS_PACKING_KERNEL, HS_PACKING_MEMCPY3D
    end enum
    enum, bind(c)
        enumerator :: HS_SCHEDULE_OVERLAP, HS_SCHEDULE_SEQUENTIAL, HS_SCHEDULE_PIPELINE, &
                      HS_SCHEDULE_AUTO
    end enum
    enum, bind(c)
        enumerator :: HS_PART_WHOLE, HS_PART_BOUNDARY, HS_PART_INTERIOR, HS_PART_X_FACES, &
                      HS_PART_OUTER_BANDS, HS_PART_INNER_BANDS
    end enum
    integer(c_int), parameter :: HS_MAX_BAND_PAIRS = 8, HS_ROUNDS_PER_GRAPH = 16

    type, bind(c) :: hs_error
        integer(c_int) :: status = HS_OK
        character(kind=c_char) :: message(1020) = c_null_char ! see hs_string
    end type

    type, bind(c) :: hs_box
        integer(c_int64_t) :: lo(3), hi(3)
    end type

    type, bind(c) :: hs_grid_options
        integer(c_size_t) :: size = 0
        integer(c_int64_t) :: cells(3) = 0
        integer(c_int) :: periodic(3) = 0, ranks(3) = 0, cells_per_rank = 0, min_block = 0
        integer(c_int) :: device = HS_DEVICE_AUTO, keep_gpu = 0, node = 0, reserved = 0
    end type

    type, bind(c) :: hs_grid_info
        integer(c_size_t) :: size = 0
        integer(c_int64_t) :: cells(3) = 0, offset(3) = 0, extent(3) = 0
        integer(c_int) :: ranks(3) = 0, coords(3) = 0, neighbour(2, 3) = 0
        integer(c_int) :: nodes = 0, device = 0, gpu = 0, reserved = 0
    end type

    type, bind(c) :: hs_block
        integer(c_size_t) :: size = 0
        integer(c_int64_t) :: offset(3) = 0, extent(3) = 0
    end type

    type, bind(c) :: hs_field
        integer(c_size_t) :: size = 0, element_size = 0
        integer(c_int) :: halo(2, 3) = 0, wall(2, 3) = HS_WALL_UNTOUCHED
        integer(c_int64_t) :: stride(3) = 0, origin = 0, x_face_stride(3) = 0
        integer(c_int) :: type = HS_TYPE_BY_SIZE, reserved = 0
    end type

    type, bind(c) :: hs_plan_options
        integer(c_size_t) :: size = 0
        integer(c_int) :: corners = 0, transport = HS_TRANSPORT_AUTO, packing = HS_PACKING_AUTO
        integer(c_int) :: set_priorities = 0, priorities(2) = 0, x_face_depth = 0
        integer(c_int) :: sole_mpi_thread = 0
        real(c_double) :: watchdog_seconds = 0, link_latency_seconds = 0, link_bytes_per_second = 0
        integer(c_int) :: far_transport = HS_TRANSPORT_AUTO, delivery = HS_DELIVERY_AUTO
        integer(c_int) :: band_pairs = 0, band_multiple = 0
        type(c_funptr) :: notify = c_null_funptr, gives_up = c_null_funptr
        integer(c_int) :: reverse = 0, reserved = 0
    end type

    type, bind(c) :: hs_plan_info
        integer(c_size_t) :: size = 0
        integer(c_int) :: transport = 0, far_transport = 0, priorities(2) = 0, can_replay = 0
        integer(c_int) :: messages = 0, far_messages = 0, memcpy3d_messages = 0
        integer(c_int64_t) :: bytes_to_self = 0, bytes_within_node = 0, bytes_between_nodes = 0
        integer(c_int64_t) :: device_bytes = 0, pinned_bytes = 0
        real(c_double) :: trial_seconds(0:7) = 0
        character(kind=c_char) :: passed_over(256) = c_null_char
        integer(c_int) :: delivery = 0, band_pairs = 0
        integer(c_int64_t) :: largest_message_bytes = 0
    end type

    type, bind(c) :: hs_task
        integer(c_size_t) :: size
        type(c_ptr) :: boxes
        integer(c_int) :: box_count, part
        type(c_ptr) :: stream
        integer(c_int) :: pass, substep, substeps, reserved
        type(c_ptr) :: x_faces, in, out
        integer(c_int64_t) :: stage, step
    end type

    type, bind(c) :: hs_band_times
        real(c_double) :: sweep_start, sweep_end, pack_start, pack_end, unpack_start, unpack_end
    end type

    type, bind(c) :: hs_step_times
        integer(c_size_t) :: size
        real(c_double) :: start, boundary_start, boundary_end, pack_start, pack_end
        real(c_double) :: interior_start, interior_end, unpack_start, unpack_end
        integer(c_int64_t) :: substeps
        integer(c_int) :: stage, follows_last, band_pairs, reserved
        type(hs_band_times) :: pairs(HS_MAX_BAND_PAIRS)
    end type

    type, bind(c) :: hs_step_options
        integer(c_size_t) :: size = 0
        type(c_funptr) :: launch = c_null_funptr ! c_funloc of an hs_launcher
        type(c_ptr) :: context = c_null_ptr, arrays = c_null_ptr, stream = c_null_ptr
        integer(c_int) :: schedule = HS_SCHEDULE_OVERLAP, shell(2, 3) = 0
        integer(c_int) :: substeps = 0, substeps_per_pass = 0, radius = 0
        type(c_ptr) :: x_faces = c_null_ptr, other_arrays = c_null_ptr, other_x_faces = c_null_ptr
        integer(c_int) :: repeat = 0, replay = 0
        type(c_funptr) :: observe = c_null_funptr ! c_funloc of an hs_observer
    end type

    type, bind(c) :: hs_stage
        integer(c_size_t) :: size = 0
        type(c_funptr) :: kernel = c_null_funptr ! c_funloc of an hs_kernel
        type(c_funptr) :: launch = c_null_funptr
        type(c_ptr) :: context = c_null_ptr
        type(c_ptr) :: writes = c_null_ptr ! c_loc of integer(c_int) numbers, from 0
        integer(c_int) :: write_count = 0, in_place = 0
    end type

    type, bind(c) :: hs_loop_options
        integer(c_size_t) :: size = 0
        type(c_ptr) :: exchange = c_null_ptr ! c_loc of an hs_plan_options
        integer(c_int) :: schedule = HS_SCHEDULE_AUTO, replay = 0
        type(c_ptr) :: arrays = c_null_ptr, other_arrays = c_null_ptr
        type(c_ptr) :: x_faces = c_null_ptr, other_x_faces = c_null_ptr
        integer(c_int) :: substeps = 0, substeps_per_pass = 0, radius = 0, may_stay_whole = 0
    end type

    type, bind(c) :: hs_loop_info
        integer(c_size_t) :: size = 0
        integer(c_int) :: schedule = 0, replays = 0, has_slow_link = 0, is_link_bound = 0
        integer(c_int) :: stays_whole = 0, reserved = 0
    end type

    type(hs_grid_options), parameter :: HS_GRID_OPTIONS_INIT = &
        hs_grid_options(size=storage_size(hs_grid_options()) / 8)
    type(hs_grid_info), parameter :: HS_GRID_INFO_INIT = &
        hs_grid_info(size=storage_size(hs_grid_info()) / 8)
    type(hs_block), parameter :: HS_BLOCK_INIT = hs_block(size=storage_size(hs_block()) / 8)
    type(hs_field), parameter :: HS_FIELD_INIT = &
        hs_field(size=storage_size(hs_field()) / 8)
    type(hs_plan_options), parameter :: HS_PLAN_OPTIONS_INIT = &
        hs_plan_options(size=storage_size(hs_plan_options()) / 8)
    type(hs_plan_info), parameter :: HS_PLAN_INFO_INIT = &
        hs_plan_info(size=storage_size(hs_plan_info()) / 8)
    type(hs_step_options), parameter :: HS_STEP_OPTIONS_INIT = &
        hs_step_options(size=storage_size(hs_step_options()) / 8)
    type(hs_stage), parameter :: HS_STAGE_INIT = hs_stage(size=storage_size(hs_stage()) / 8)
    type(hs_loop_options), parameter :: HS_LOOP_OPTIONS_INIT = &
        hs_loop_options(size=storage_size(hs_loop_options()) / 8)
    type(hs_loop_info), parameter :: HS_LOOP_INFO_INIT = &
        hs_loop_info(size=storage_size(hs_loop_info()) / 8)

    abstract interface
        integer(c_int) function hs_kernel(box, in, out, stream, context) bind(c)
            import
            type(hs_box), intent(in) :: box
            type(c_ptr), intent(in) :: in(*), out(*)
            type(c_ptr), value :: stream, context
        end function

        integer(c_int) function hs_launcher(task, context) bind(c)
            import
            type(hs_task), intent(in) :: task
            type(c_ptr), value :: context
        end function

        subroutine hs_observer(times, context) bind(c)
            import
            type(hs_step_times), intent(in) :: times
            type(c_ptr), value :: context
        end subroutine
    end interface

    interface
        integer(c_int) function hs_grid_create(comm, options, grid, error) &
            bind(c, name="hs_grid_create_fortran")
            import
            integer(c_int), value :: comm
            type(hs_grid_options), intent(in) :: options
            type(c_ptr), intent(out) :: grid
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_grid_adopt(cartesian, options, grid, error) &
            bind(c, name="hs_grid_adopt_fortran")
            import
            integer(c_int), value :: cartesian
            type(hs_grid_options), intent(in) :: options
            type(c_ptr), intent(out) :: grid
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_grid_adopt_block(comm, block, options, grid, error) &
            bind(c, name="hs_grid_adopt_block_fortran")
            import
            integer(c_int), value :: comm
            type(hs_block), intent(in) :: block
            type(hs_grid_options), intent(in) :: options
            type(c_ptr), intent(out) :: grid
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_grid_describe(grid, info, error) bind(c)
            import
            type(c_ptr), value :: grid
            type(hs_grid_info), intent(inout) :: info
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_grid_preview(rank_count, options, info, error) bind(c)
            import
            integer(c_int), value :: rank_count
            type(hs_grid_options), intent(in) :: options
            type(hs_grid_info), intent(inout) :: info
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_grid_destroy(grid, error) bind(c)
            import
            type(c_ptr), value :: grid
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_plan_create(grid, fields, field_count, options, plan, error) &
            bind(c)
            import
            type(c_ptr), value :: grid
            type(hs_field), intent(in) :: fields(*)
            integer(c_int), value :: field_count
            type(hs_plan_options), intent(in), optional :: options
            type(c_ptr), intent(out) :: plan
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_plan_describe(plan, info, error) bind(c)
            import
            type(c_ptr), value :: plan
            type(hs_plan_info), intent(inout) :: info
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_plan_check(plan, block, error) bind(c)
            import
            type(c_ptr), value :: plan
            type(hs_block), intent(in) :: block
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_plan_wait(plan, error) bind(c)
            import
            type(c_ptr), value :: plan
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_plan_destroy(plan, error) bind(c)
            import
            type(c_ptr), value :: plan
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_exchange_begin(plan, arrays, stream, error) bind(c)
            import
            type(c_ptr), value :: plan, stream
            type(c_ptr), intent(in) :: arrays(*)
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_exchange_progress(plan, done, error) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), intent(out), optional :: done
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_exchange_end(plan, error) bind(c)
            import
            type(c_ptr), value :: plan
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_step(plan, options, error) bind(c)
            import
            type(c_ptr), value :: plan
            type(hs_step_options), intent(in) :: options
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_loop_create(grid, fields, field_count, stages, stage_count, &
                                               options, loop, error) bind(c)
            import
            type(c_ptr), value :: grid
            type(hs_field), intent(in) :: fields(*)
            type(hs_stage), intent(in) :: stages(*)
            integer(c_int), value :: field_count, stage_count
            type(hs_loop_options), intent(in), optional :: options
            type(c_ptr), intent(out) :: loop
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_loop_describe(loop, info, exchange, error) bind(c)
            import
            type(c_ptr), value :: loop
            type(hs_loop_info), intent(inout), optional :: info
            type(hs_plan_info), intent(inout), optional :: exchange
            type(hs_error), intent(inout), optional :: error
        end function

        type(c_ptr) function hs_loop_array(loop, index) bind(c)
            import
            type(c_ptr), value :: loop
            integer(c_int), value :: index ! from 0
        end function

        integer(c_int) function hs_loop_run(loop, steps, stream, error) bind(c)
            import
            type(c_ptr), value :: loop, stream
            integer(c_int64_t), value :: steps
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_loop_exchange(loop, stream, error) bind(c)
            import
            type(c_ptr), value :: loop, stream
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_loop_set_shell(loop, shell, error) bind(c)
            import
            type(c_ptr), value :: loop
            integer(c_int), intent(in) :: shell(2, 3)
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_loop_observe(loop, observe, context, rounds, error) bind(c)
            import
            type(c_ptr), value :: loop, context
            type(c_funptr), value :: observe
            integer(c_int64_t), value :: rounds
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_loop_wait(loop, error) bind(c)
            import
            type(c_ptr), value :: loop
            type(hs_error), intent(inout), optional :: error
        end function

        integer(c_int) function hs_loop_destroy(loop, error) bind(c)
            import
            type(c_ptr), value :: loop
            type(hs_error), intent(inout), optional :: error
        end function
    end interface

contains

    ! A C string, such as an hs_error's message, as a Fortran one.
    function hs_string(characters) result(text)
        character(kind=c_char), intent(in) :: characters(*)
        character(:), allocatable :: text

        text = ""
        do while (characters(len(text) + 1) /= c_null_char)
            text = text // characters(len(text) + 1)
        end do
    end function

    function hs_version() result(text)
        character(:), allocatable :: text
        character(kind=c_char), pointer, contiguous :: characters(:)
        interface
            type(c_ptr) function c_version() bind(c, name="hs_version")
                import
            end function
        end interface

        call c_f_pointer(c_version(), characters, [huge(0)])
        text = hs_string(characters)
    end function

end module
