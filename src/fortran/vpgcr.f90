! The Fortran 2008 interface of vpgcr, over vpgcr/vpgcr.h. See docs/fortran.md.
!
! `stat` and `errmsg` work as in ALLOCATE: without `stat`, an error is printed and stops the program.
! No array is read here, since it may be in a GPU's memory.
module vpgcr
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  public :: vpgcr_create, vpgcr_create_complex, vpgcr_destroy, vpgcr_view, vpgcr_compute, vpgcr_update
  public :: vpgcr_update_values, vpgcr_solve, vpgcr_converged, vpgcr_get_report, vpgcr_set_option
  public :: vpgcr_get_option, vpgcr_set_stream, vpgcr_set_callback, vpgcr_callback, vpgcr_cancel
  public :: vpgcr_withdraw_cancel, vpgcr_status_name, vpgcr_reason_name, vpgcr_version, vpgcr_gpu_count

  integer, parameter, public :: vpgcr_ok = 0, vpgcr_error_invalid_input = 1, vpgcr_error_invalid_option = 2, &
    vpgcr_error_file_access = 3, vpgcr_error_no_device = 4, vpgcr_error_out_of_memory = 5, &
    vpgcr_error_device_failure = 6, vpgcr_error_unexpected = -1
  integer, parameter, public :: vpgcr_status_converged = 0, vpgcr_status_iteration_limit = 1, &
    vpgcr_status_stagnated = 2, vpgcr_status_breakdown = 3, vpgcr_status_cancelled = 4
  integer, parameter, public :: vpgcr_reason_none = 0, vpgcr_reason_precision_limit = 1, &
    vpgcr_reason_incompatible_source = 2, vpgcr_reason_inexact_data = 3, vpgcr_reason_inner_precision = 4, &
    vpgcr_reason_weak_preconditioner = 5, vpgcr_reason_too_few_iterations = 6, vpgcr_reason_interrupted = 7, &
    vpgcr_reason_time_limit = 8
  integer, parameter, public :: vpgcr_compressed_rows = 0, vpgcr_compressed_columns = 1

  integer, parameter :: long = c_int64_t
  ! A quiet NaN. Fortran 2008 does not allow ieee_value in a constant.
  real(c_double), parameter :: no_estimate = transfer(int(z'7FF8000000000000', long), 1.0_c_double)

  ! The structs of vpgcr.h.

  type, bind(c) :: c_sparse
    integer(c_size_t) :: struct_size = 0
    integer(long) :: rows = 0, columns = 0, entries = 0
    type(c_ptr) :: offsets = c_null_ptr, offsets_64 = c_null_ptr, indices = c_null_ptr, indices_64 = c_null_ptr
    type(c_ptr) :: values = c_null_ptr, complex_values = c_null_ptr
    integer(c_int) :: compressed = vpgcr_compressed_rows, base = 1
  end type

  type, bind(c) :: c_auxiliary
    integer(c_size_t) :: struct_size = 0
    type(c_ptr) :: gradient = c_null_ptr, coordinates = c_null_ptr
    integer(long) :: nodes = 0, dimension = 0
    type(c_ptr) :: interpolation = c_null_ptr, preconditioner_matrix = c_null_ptr
    integer(long) :: transfer_count = 0
    type(c_ptr) :: transfers = c_null_ptr
  end type

  type, bind(c) :: c_transfer
    type(c_ptr) :: name, matrix
  end type

  type, bind(c) :: c_level
    type(c_ptr) :: name
    integer(long) :: rows, entries
    type(c_ptr) :: precision
    integer(long) :: bytes, depth
  end type

  type, bind(c) :: c_setup_phase
    type(c_ptr) :: name
    real(c_double) :: seconds
  end type

  type, bind(c) :: c_message
    type(c_ptr) :: severity, code, text
  end type

  type, bind(c) :: c_report
    integer(c_int) :: status, reason
    real(c_double) :: relative_residual
    integer(long) :: iterations, inner_iterations, history_size
    type(c_ptr) :: history, history_seconds
    integer(long) :: rows, entries
    type(c_ptr) :: device, device_name
    integer(long) :: threads
    type(c_ptr) :: inner_precision, inner_solver, preconditioner
    real(c_double) :: upload_seconds, setup_seconds, solve_seconds
    integer(long) :: peak_bytes, note_count
    type(c_ptr) :: notes
    integer(long) :: column_count
    type(c_ptr) :: columns
    real(c_double) :: error_estimate
    integer(long) :: level_count
    type(c_ptr) :: levels
    integer(long) :: setup_phase_count
    type(c_ptr) :: setup_phases, messages, setup_table
    integer(long) :: recovered_count
    type(c_ptr) :: recovered
  end type

  type, bind(c) :: c_progress
    integer(long) :: column, iterations, inner_iterations
    real(c_double) :: relative_residual
    integer(c_int) :: waiting
  end type

  type, bind(c), public :: vpgcr_column_report
    integer(c_int) :: status, reason
    real(c_double) :: relative_residual
    integer(long) :: iterations
    real(c_double) :: error_estimate = no_estimate
  end type

  type, bind(c), public :: vpgcr_progress
    integer(long) :: column  ! From 1.
    integer(long) :: iterations, inner_iterations
    real(c_double) :: relative_residual
    logical(c_bool) :: waiting = .false.  ! No step has ended since the last call.
  end type

  abstract interface
    ! Called after each outer step, and once a second while a set-up or a step takes longer than that.
    ! Setting `cancel` ends the solve, which keeps the best x so far.
    subroutine vpgcr_callback(progress, cancel)
      import :: vpgcr_progress
      type(vpgcr_progress), intent(in) :: progress
      logical, intent(inout) :: cancel
    end subroutine
  end interface

  ! Gives a procedure pointer an address that C can hold.
  type :: callback_box
    procedure(vpgcr_callback), pointer, nopass :: callback => null()
  end type

  type, public :: vpgcr_solver
    private
    type(c_ptr) :: handle = c_null_ptr
    type(callback_box), pointer :: box => null()
  end type

  ! A compressed matrix in the caller's arrays, made by vpgcr_view.
  type, public :: vpgcr_sparse
    private
    type(c_sparse) :: c
    ! Told by the call that is given the matrix, which knows its name and has a `stat`.
    character(160) :: fault = "was not made by vpgcr_view from allocated arrays"
  end type

  ! An input by its name in the options, such as vpgcr_transfer("gradient", g).
  type, public :: vpgcr_transfer
    character(63) :: name
    type(vpgcr_sparse) :: matrix
  end type

  type, public :: vpgcr_level
    character(:), allocatable :: name, precision
    integer(long) :: rows = 0, entries = 0, bytes = 0, depth = 0
  end type

  type, public :: vpgcr_setup_phase
    character(:), allocatable :: name
    real(c_double) :: seconds = 0
  end type

  type, public :: vpgcr_message
    character(:), allocatable :: severity, code, text
  end type

  type, public :: vpgcr_note
    character(:), allocatable :: text
  end type

  type, public :: vpgcr_report
    integer :: status = vpgcr_status_cancelled, reason = vpgcr_reason_none
    real(c_double) :: relative_residual = 0
    integer(long) :: iterations = 0, inner_iterations = 0
    real(c_double), allocatable :: history(:), history_seconds(:)
    integer(long) :: rows = 0, entries = 0
    character(:), allocatable :: device, device_name
    integer(long) :: threads = 0
    character(:), allocatable :: inner_precision, inner_solver, preconditioner
    real(c_double) :: upload_seconds = 0, setup_seconds = 0, solve_seconds = 0
    integer(long) :: peak_bytes = 0
    type(vpgcr_note), allocatable :: notes(:)
    type(vpgcr_column_report), allocatable :: columns(:)
    real(c_double) :: error_estimate = no_estimate
    type(vpgcr_level), allocatable :: levels(:)
    type(vpgcr_setup_phase), allocatable :: setup_phases(:)
    type(vpgcr_message), allocatable :: messages(:)
    character(:), allocatable :: setup_table
    type(vpgcr_note), allocatable :: recovered(:)
  end type

  ! The arrays are pointer arguments, so that the compiler refuses an expression, which the view would outlive.
  interface vpgcr_view
    module procedure view_32_32_real, view_32_32_complex, view_64_32_real, view_64_32_complex
    module procedure view_64_64_real, view_64_64_complex
  end interface

  interface vpgcr_update_values
    module procedure update_real_values, update_complex_values
  end interface

  interface vpgcr_solve
    module procedure solve_real_vector, solve_real_columns, solve_complex_vector, solve_complex_columns
  end interface

  interface vpgcr_set_option
    module procedure set_option_text, set_option_real, set_option_single, set_option_integer, set_option_logical
  end interface

  ! The functions of vpgcr.h. Those of one shape share an interface.

  abstract interface
    integer(c_int) function c_creation(solver, options) bind(c)
      import
      type(c_ptr), intent(out) :: solver
      character(kind=c_char), intent(in) :: options(*)
    end function
    integer(c_int) function c_action(solver) bind(c)
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function c_with_matrices(solver, a, others) bind(c)
      import
      type(c_ptr), value :: solver, a, others
    end function
    integer(c_int) function c_with_values(solver, entries, values) bind(c)
      import
      type(c_ptr), value :: solver, values
      integer(long), value :: entries
    end function
    integer(c_int) function c_with_vectors(solver, rows, columns, b, x) bind(c)
      import
      type(c_ptr), value :: solver, b, x
      integer(long), value :: rows, columns
    end function
    type(c_ptr) function c_naming(number) bind(c)
      import
      integer(c_int), value :: number
    end function
    type(c_ptr) function c_telling() bind(c)
      import
    end function
  end interface

  procedure(c_creation), bind(c, name="vpgcr_create") :: c_create
  procedure(c_creation), bind(c, name="vpgcr_create_complex") :: c_create_complex
  procedure(c_action), bind(c, name="vpgcr_destroy") :: c_destroy
  procedure(c_action), bind(c, name="vpgcr_converged") :: c_converged
  procedure(c_action), bind(c, name="vpgcr_cancel") :: c_cancel
  procedure(c_action), bind(c, name="vpgcr_withdraw_cancel") :: c_withdraw_cancel
  procedure(c_with_matrices), bind(c, name="vpgcr_compute") :: c_compute
  procedure(c_with_matrices), bind(c, name="vpgcr_update") :: c_update
  procedure(c_with_values), bind(c, name="vpgcr_update_values") :: c_update_values
  procedure(c_with_values), bind(c, name="vpgcr_update_values_complex") :: c_update_values_complex
  procedure(c_with_vectors), bind(c, name="vpgcr_solve") :: c_solve
  procedure(c_with_vectors), bind(c, name="vpgcr_solve_complex") :: c_solve_complex
  procedure(c_with_vectors), bind(c, name="vpgcr_solve_with_guess") :: c_solve_with_guess
  procedure(c_with_vectors), bind(c, name="vpgcr_solve_with_guess_complex") :: c_solve_with_guess_complex
  procedure(c_naming), bind(c, name="vpgcr_status_name") :: c_status_name
  procedure(c_naming), bind(c, name="vpgcr_reason_name") :: c_reason_name
  procedure(c_telling), bind(c, name="vpgcr_last_error") :: c_last_error
  procedure(c_telling), bind(c, name="vpgcr_version") :: c_version

  interface
    integer(c_int) function c_get_report(solver, report) bind(c, name="vpgcr_get_report")
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function c_set_option(solver, name, value) bind(c, name="vpgcr_set_option")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function
    integer(c_int) function c_set_option_number(solver, name, value) bind(c, name="vpgcr_set_option_number")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
    end function
    integer(c_int) function c_get_option(solver, name, value) bind(c, name="vpgcr_get_option")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: value
    end function
    integer(c_int) function c_set_stream(solver, stream) bind(c, name="vpgcr_set_stream")
      import
      type(c_ptr), value :: solver, stream
    end function
    integer(c_int) function c_set_callback(solver, callback, user_data) bind(c, name="vpgcr_set_callback")
      import
      type(c_ptr), value :: solver, user_data
      type(c_funptr), value :: callback
    end function
    integer(c_int) function vpgcr_gpu_count() bind(c, name="vpgcr_gpu_count")
      import
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! The life cycle.

  subroutine vpgcr_create(solver, options, stat, errmsg)
    type(vpgcr_solver), intent(inout) :: solver
    character(*), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call create(c_create, solver, options, stat, errmsg)
  end subroutine

  subroutine vpgcr_create_complex(solver, options, stat, errmsg)
    type(vpgcr_solver), intent(inout) :: solver
    character(*), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call create(c_create_complex, solver, options, stat, errmsg)
  end subroutine

  subroutine create(creation, solver, options, stat, errmsg)
    procedure(c_creation) :: creation
    type(vpgcr_solver), intent(inout) :: solver
    character(*), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (c_associated(solver%handle)) then
      call fail(vpgcr_error_invalid_option, "the solver exists already: call vpgcr_destroy first", stat, errmsg)
    else if (present(options)) then
      call check(creation(solver%handle, options//c_null_char), stat, errmsg)
    else
      call check(creation(solver%handle, c_null_char), stat, errmsg)
    end if
  end subroutine

  subroutine vpgcr_destroy(solver, stat, errmsg)
    type(vpgcr_solver), intent(inout) :: solver
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: code
    code = c_destroy(solver%handle)
    call check(code, stat, errmsg)
    if (code /= vpgcr_ok) return
    solver%handle = c_null_ptr
    if (associated(solver%box)) deallocate (solver%box)
  end subroutine

  subroutine vpgcr_compute(solver, a, gradient, coordinates, interpolation, preconditioner_matrix, stat, errmsg, &
                           transfers)
    type(vpgcr_solver), intent(in) :: solver
    type(vpgcr_sparse), intent(in), target :: a
    type(vpgcr_sparse), intent(in), target, optional :: gradient, interpolation, preconditioner_matrix
    real(c_double), intent(in), target, contiguous, optional :: coordinates(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(vpgcr_transfer), intent(in), target, optional :: transfers(:)
    type(c_auxiliary), target :: auxiliary
    type(c_transfer), allocatable, target :: named(:)
    character(64, c_char), allocatable, target :: names(:)
    integer(long) :: i
    type(c_ptr) :: matrix
    character(:), allocatable :: fault
    integer(c_int) :: code
    auxiliary%struct_size = c_sizeof(auxiliary)
    call take(a, "A", matrix, fault)
    call take(gradient, "the gradient", auxiliary%gradient, fault)
    call take(interpolation, "the interpolation", auxiliary%interpolation, fault)
    call take(preconditioner_matrix, "the preconditioner matrix", auxiliary%preconditioner_matrix, fault)
    if (present(coordinates)) then
      auxiliary%coordinates = c_loc(coordinates)
      auxiliary%nodes = size(coordinates, 1, long)
      auxiliary%dimension = size(coordinates, 2, long)
    end if
    if (present(transfers)) auxiliary%transfer_count = size(transfers, kind=long)
    allocate (named(auxiliary%transfer_count), names(auxiliary%transfer_count))
    do i = 1, auxiliary%transfer_count
      names(i) = trim(transfers(i)%name)//c_null_char
      named(i)%name = c_loc(names(i) (1:1))
      call take(transfers(i)%matrix, "the "//trim(transfers(i)%name), named(i)%matrix, fault)
      auxiliary%transfers = c_loc(named)
    end do
    if (allocated(fault)) matrix = c_null_ptr
    code = c_compute(solver%handle, matrix, c_loc(auxiliary))
    call check(code, stat, errmsg, fault)
  end subroutine

  subroutine vpgcr_update(solver, a, preconditioner_matrix, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    type(vpgcr_sparse), intent(in), target :: a
    type(vpgcr_sparse), intent(in), target, optional :: preconditioner_matrix
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: matrix, other
    character(:), allocatable :: fault
    call take(a, "A", matrix, fault)
    call take(preconditioner_matrix, "the preconditioner matrix", other, fault)
    if (allocated(fault)) matrix = c_null_ptr
    call check(c_update(solver%handle, matrix, other), stat, errmsg, fault)
  end subroutine

  subroutine update_real_values(solver, values, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    real(c_double), intent(in), target, contiguous :: values(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(c_update_values(solver%handle, size(values, kind=long), c_loc(values)), stat, errmsg)
  end subroutine

  subroutine update_complex_values(solver, values, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    complex(c_double), intent(in), target, contiguous :: values(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(c_update_values_complex(solver%handle, size(values, kind=long), c_loc(values)), stat, errmsg)
  end subroutine

  subroutine solve_real_vector(solver, b, x, with_guess, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    real(c_double), intent(in), target, contiguous :: b(:)
    real(c_double), intent(inout), target, contiguous :: x(:)
    logical, intent(in), optional :: with_guess
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call solve(solver, .false., c_loc(b), [size(b, kind=long), 1_long], c_loc(x), [size(x, kind=long), 1_long], &
               with_guess, stat, errmsg)
  end subroutine

  subroutine solve_real_columns(solver, b, x, with_guess, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    real(c_double), intent(in), target, contiguous :: b(:, :)
    real(c_double), intent(inout), target, contiguous :: x(:, :)
    logical, intent(in), optional :: with_guess
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call solve(solver, .false., c_loc(b), shape(b, long), c_loc(x), shape(x, long), &
               with_guess, stat, errmsg)
  end subroutine

  subroutine solve_complex_vector(solver, b, x, with_guess, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    complex(c_double), intent(in), target, contiguous :: b(:)
    complex(c_double), intent(inout), target, contiguous :: x(:)
    logical, intent(in), optional :: with_guess
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call solve(solver, .true., c_loc(b), [size(b, kind=long), 1_long], c_loc(x), [size(x, kind=long), 1_long], &
               with_guess, stat, errmsg)
  end subroutine

  subroutine solve_complex_columns(solver, b, x, with_guess, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    complex(c_double), intent(in), target, contiguous :: b(:, :)
    complex(c_double), intent(inout), target, contiguous :: x(:, :)
    logical, intent(in), optional :: with_guess
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call solve(solver, .true., c_loc(b), shape(b, long), c_loc(x), shape(x, long), &
               with_guess, stat, errmsg)
  end subroutine

  subroutine solve(solver, is_complex, b, b_shape, x, x_shape, with_guess, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    logical, intent(in) :: is_complex
    type(c_ptr), value :: b, x
    integer(long), intent(in) :: b_shape(2), x_shape(2)
    logical, intent(in), optional :: with_guess
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    logical :: has_guess
    integer(c_int) :: code
    if (any(b_shape /= x_shape)) then
      fault = repeat(" ", 120)
      write (fault, '(4(a, i0))') "b is ", b_shape(1), " x ", b_shape(2), ", but x is ", x_shape(1), " x ", x_shape(2)
      x = c_null_ptr
    end if
    has_guess = .false.
    if (present(with_guess)) has_guess = with_guess
    if (is_complex .and. has_guess) then
      code = c_solve_with_guess_complex(solver%handle, b_shape(1), b_shape(2), b, x)
    else if (is_complex) then
      code = c_solve_complex(solver%handle, b_shape(1), b_shape(2), b, x)
    else if (has_guess) then
      code = c_solve_with_guess(solver%handle, b_shape(1), b_shape(2), b, x)
    else
      code = c_solve(solver%handle, b_shape(1), b_shape(2), b, x)
    end if
    call check(code, stat, errmsg, fault)
  end subroutine

  ! Matrices.

  type(vpgcr_sparse) function view_32_32_real(offsets, indices, values, rows, columns, compressed, base) result(a)
    integer(c_int32_t), pointer, intent(in) :: offsets(:)
    integer(c_int32_t), pointer, intent(in) :: indices(:)
    real(c_double), pointer, intent(in) :: values(:)
    integer, intent(in), optional :: rows, columns, compressed, base
    if (.not. (associated(offsets) .and. associated(indices) .and. associated(values))) return
    a = sized([size(offsets, kind=long), size(indices, kind=long), size(values, kind=long)], &
              is_contiguous(offsets) .and. is_contiguous(indices) .and. is_contiguous(values), &
              rows, columns, compressed, base)
    a%c%offsets = c_loc(offsets)
    a%c%indices = c_loc(indices)
    a%c%values = c_loc(values)
  end function

  type(vpgcr_sparse) function view_32_32_complex(offsets, indices, values, rows, columns, compressed, base) result(a)
    integer(c_int32_t), pointer, intent(in) :: offsets(:)
    integer(c_int32_t), pointer, intent(in) :: indices(:)
    complex(c_double), pointer, intent(in) :: values(:)
    integer, intent(in), optional :: rows, columns, compressed, base
    if (.not. (associated(offsets) .and. associated(indices) .and. associated(values))) return
    a = sized([size(offsets, kind=long), size(indices, kind=long), size(values, kind=long)], &
              is_contiguous(offsets) .and. is_contiguous(indices) .and. is_contiguous(values), &
              rows, columns, compressed, base)
    a%c%offsets = c_loc(offsets)
    a%c%indices = c_loc(indices)
    a%c%complex_values = c_loc(values)
  end function

  type(vpgcr_sparse) function view_64_32_real(offsets, indices, values, rows, columns, compressed, base) result(a)
    integer(c_int64_t), pointer, intent(in) :: offsets(:)
    integer(c_int32_t), pointer, intent(in) :: indices(:)
    real(c_double), pointer, intent(in) :: values(:)
    integer, intent(in), optional :: rows, columns, compressed, base
    if (.not. (associated(offsets) .and. associated(indices) .and. associated(values))) return
    a = sized([size(offsets, kind=long), size(indices, kind=long), size(values, kind=long)], &
              is_contiguous(offsets) .and. is_contiguous(indices) .and. is_contiguous(values), &
              rows, columns, compressed, base)
    a%c%offsets_64 = c_loc(offsets)
    a%c%indices = c_loc(indices)
    a%c%values = c_loc(values)
  end function

  type(vpgcr_sparse) function view_64_32_complex(offsets, indices, values, rows, columns, compressed, base) result(a)
    integer(c_int64_t), pointer, intent(in) :: offsets(:)
    integer(c_int32_t), pointer, intent(in) :: indices(:)
    complex(c_double), pointer, intent(in) :: values(:)
    integer, intent(in), optional :: rows, columns, compressed, base
    if (.not. (associated(offsets) .and. associated(indices) .and. associated(values))) return
    a = sized([size(offsets, kind=long), size(indices, kind=long), size(values, kind=long)], &
              is_contiguous(offsets) .and. is_contiguous(indices) .and. is_contiguous(values), &
              rows, columns, compressed, base)
    a%c%offsets_64 = c_loc(offsets)
    a%c%indices = c_loc(indices)
    a%c%complex_values = c_loc(values)
  end function

  type(vpgcr_sparse) function view_64_64_real(offsets, indices, values, rows, columns, compressed, base) result(a)
    integer(c_int64_t), pointer, intent(in) :: offsets(:)
    integer(c_int64_t), pointer, intent(in) :: indices(:)
    real(c_double), pointer, intent(in) :: values(:)
    integer, intent(in), optional :: rows, columns, compressed, base
    if (.not. (associated(offsets) .and. associated(indices) .and. associated(values))) return
    a = sized([size(offsets, kind=long), size(indices, kind=long), size(values, kind=long)], &
              is_contiguous(offsets) .and. is_contiguous(indices) .and. is_contiguous(values), &
              rows, columns, compressed, base)
    a%c%offsets_64 = c_loc(offsets)
    a%c%indices_64 = c_loc(indices)
    a%c%values = c_loc(values)
  end function

  type(vpgcr_sparse) function view_64_64_complex(offsets, indices, values, rows, columns, compressed, base) result(a)
    integer(c_int64_t), pointer, intent(in) :: offsets(:)
    integer(c_int64_t), pointer, intent(in) :: indices(:)
    complex(c_double), pointer, intent(in) :: values(:)
    integer, intent(in), optional :: rows, columns, compressed, base
    if (.not. (associated(offsets) .and. associated(indices) .and. associated(values))) return
    a = sized([size(offsets, kind=long), size(indices, kind=long), size(values, kind=long)], &
              is_contiguous(offsets) .and. is_contiguous(indices) .and. is_contiguous(values), &
              rows, columns, compressed, base)
    a%c%offsets_64 = c_loc(offsets)
    a%c%indices_64 = c_loc(indices)
    a%c%complex_values = c_loc(values)
  end function

  ! All of a view but its pointers. `lengths` are those of the offsets, the indices and the values.
  type(vpgcr_sparse) function sized(lengths, all_contiguous, rows, columns, compressed, base) result(a)
    integer(long), intent(in) :: lengths(3)
    logical, intent(in) :: all_contiguous
    integer, intent(in), optional :: rows, columns, compressed, base
    integer(long) :: needed
    a%c = c_sparse(struct_size=c_sizeof(a%c), rows=lengths(1) - 1, columns=lengths(1) - 1, entries=lengths(3))
    if (present(rows)) a%c%rows = rows
    if (present(columns)) a%c%columns = columns
    if (present(compressed)) a%c%compressed = int(compressed, c_int)
    if (present(base)) a%c%base = int(base, c_int)
    needed = merge(a%c%columns, a%c%rows, a%c%compressed == vpgcr_compressed_columns) + 1
    a%fault = ""
    if (.not. all_contiguous) then
      a%fault = "has an array that is not contiguous"
    else if (lengths(1) /= needed) then
      write (a%fault, '(4(a, i0))') "is ", a%c%rows, " x ", a%c%columns, ", and so needs ", needed, &
        " offsets, not ", lengths(1)
    else if (lengths(2) /= lengths(3)) then
      write (a%fault, '(a, 2(i0, a))') "has ", lengths(2), " indices, but ", lengths(3), " values"
    end if
  end function

  ! The address of a matrix for C, or null if it is absent. `fault` keeps the first fault.
  subroutine take(a, name, address, fault)
    type(vpgcr_sparse), intent(in), target, optional :: a
    character(*), intent(in) :: name
    type(c_ptr), intent(out) :: address
    character(:), allocatable, intent(inout) :: fault
    address = c_null_ptr
    if (.not. present(a)) return
    address = c_loc(a%c)
    if (a%fault /= "" .and. .not. allocated(fault)) fault = name//" "//a%fault
  end subroutine

  ! Results.

  logical function vpgcr_converged(solver)
    type(vpgcr_solver), intent(in) :: solver
    vpgcr_converged = c_converged(solver%handle) /= 0
  end function

  subroutine vpgcr_get_report(solver, report, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    type(vpgcr_report), intent(out) :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: address
    type(c_report), pointer :: c
    type(vpgcr_column_report), pointer :: column
    type(c_level), pointer :: level
    type(c_setup_phase), pointer :: phase
    type(c_message), pointer :: message
    real(c_double), pointer :: numbers(:)
    integer(long) :: i
    call check(c_get_report(solver%handle, address), stat, errmsg)
    if (.not. c_associated(address)) return
    call c_f_pointer(address, c)
    report%status = c%status
    report%reason = c%reason
    report%relative_residual = c%relative_residual
    report%error_estimate = c%error_estimate
    report%iterations = c%iterations
    report%inner_iterations = c%inner_iterations
    report%rows = c%rows
    report%entries = c%entries
    report%threads = c%threads
    report%upload_seconds = c%upload_seconds
    report%setup_seconds = c%setup_seconds
    report%solve_seconds = c%solve_seconds
    report%peak_bytes = c%peak_bytes
    call copy_text(c%device, report%device)
    call copy_text(c%device_name, report%device_name)
    call copy_text(c%inner_precision, report%inner_precision)
    call copy_text(c%inner_solver, report%inner_solver)
    call copy_text(c%preconditioner, report%preconditioner)
    call copy_text(c%setup_table, report%setup_table)

    allocate (report%history(c%history_size), report%history_seconds(c%history_size))
    allocate (report%notes(c%note_count), report%messages(c%note_count), report%columns(c%column_count))
    allocate (report%levels(c%level_count), report%setup_phases(c%setup_phase_count), report%recovered(c%recovered_count))
    if (c%history_size > 0) then
      call c_f_pointer(c%history, numbers, [c%history_size])
      report%history(:) = numbers
      call c_f_pointer(c%history_seconds, numbers, [c%history_size])
      report%history_seconds(:) = numbers
    end if
    do i = 1, c%note_count
      call copy_text(item(c%notes, i), report%notes(i)%text)
      call c_f_pointer(item(c%messages, i), message)
      call copy_text(message%severity, report%messages(i)%severity)
      call copy_text(message%code, report%messages(i)%code)
      call copy_text(message%text, report%messages(i)%text)
    end do
    do i = 1, c%column_count
      call c_f_pointer(item(c%columns, i), column)
      report%columns(i) = column
    end do
    do i = 1, c%level_count
      call c_f_pointer(item(c%levels, i), level)
      report%levels(i) = vpgcr_level(rows=level%rows, entries=level%entries, bytes=level%bytes, depth=level%depth)
      call copy_text(level%name, report%levels(i)%name)
      call copy_text(level%precision, report%levels(i)%precision)
    end do
    do i = 1, c%setup_phase_count
      call c_f_pointer(item(c%setup_phases, i), phase)
      call copy_text(phase%name, report%setup_phases(i)%name)
      report%setup_phases(i)%seconds = phase%seconds
    end do
    do i = 1, c%recovered_count
      call copy_text(item(c%recovered, i), report%recovered(i)%text)
    end do
  end subroutine

  ! Entry `i` of a C array of pointers.
  type(c_ptr) function item(array, i)
    type(c_ptr), intent(in) :: array
    integer(long), intent(in) :: i
    type(c_ptr), pointer :: items(:)
    call c_f_pointer(array, items, [i])
    item = items(i)
  end function

  function vpgcr_status_name(status) result(name)
    integer, intent(in) :: status
    character(:), allocatable :: name
    call copy_text(c_status_name(int(status, c_int)), name)
  end function

  function vpgcr_reason_name(reason) result(name)
    integer, intent(in) :: reason
    character(:), allocatable :: name
    call copy_text(c_reason_name(int(reason, c_int)), name)
  end function

  function vpgcr_version() result(version)
    character(:), allocatable :: version
    call copy_text(c_version(), version)
  end function

  ! Options.

  subroutine set_option_text(solver, name, value, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    character(*), intent(in) :: name, value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(c_set_option(solver%handle, trim(name)//c_null_char, trim(adjustl(value))//c_null_char), stat, errmsg)
  end subroutine

  subroutine set_option_real(solver, name, value, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(c_set_option_number(solver%handle, trim(name)//c_null_char, value), stat, errmsg)
  end subroutine

  subroutine set_option_single(solver, name, value, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call set_option_real(solver, name, real(value, c_double), stat, errmsg)
  end subroutine

  subroutine set_option_integer(solver, name, value, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    character(*), intent(in) :: name
    integer, intent(in) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call set_option_real(solver, name, real(value, c_double), stat, errmsg)
  end subroutine

  subroutine set_option_logical(solver, name, value, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    character(*), intent(in) :: name
    logical, intent(in) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call set_option_text(solver, name, merge("true ", "false", value), stat, errmsg)
  end subroutine

  subroutine vpgcr_get_option(solver, name, value, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    character(*), intent(in) :: name
    character(:), allocatable, intent(out) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: text
    call check(c_get_option(solver%handle, trim(name)//c_null_char, text), stat, errmsg)
    call copy_text(text, value)
  end subroutine

  ! Streams, callbacks and cancelling.

  subroutine vpgcr_set_stream(solver, stream, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(c_set_stream(solver%handle, stream), stat, errmsg)
  end subroutine

  ! Without `callback`, removes it.
  subroutine vpgcr_set_callback(solver, callback, stat, errmsg)
    type(vpgcr_solver), intent(inout) :: solver
    procedure(vpgcr_callback), optional :: callback
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: code
    if (present(callback) .and. c_associated(solver%handle)) then
      if (.not. associated(solver%box)) allocate (solver%box)
      code = c_set_callback(solver%handle, c_funloc(call_back), c_loc(solver%box))
      if (code == vpgcr_ok) solver%box%callback => callback
    else
      code = c_set_callback(solver%handle, c_null_funptr, c_null_ptr)
    end if
    call check(code, stat, errmsg)
  end subroutine

  integer(c_int) function call_back(progress, user_data) bind(c, name="")
    type(c_progress), intent(in) :: progress
    type(c_ptr), value :: user_data
    type(callback_box), pointer :: box
    type(vpgcr_progress) :: from_one
    logical :: cancel
    call c_f_pointer(user_data, box)
    from_one = vpgcr_progress(progress%column + 1, progress%iterations, progress%inner_iterations, &
                              progress%relative_residual, logical(progress%waiting /= 0, c_bool))
    cancel = .false.
    call box%callback(from_one, cancel)
    call_back = merge(1_c_int, 0_c_int, cancel)
  end function

  subroutine vpgcr_cancel(solver, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(c_cancel(solver%handle), stat, errmsg)
  end subroutine

  subroutine vpgcr_withdraw_cancel(solver, stat, errmsg)
    type(vpgcr_solver), intent(in) :: solver
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(c_withdraw_cancel(solver%handle), stat, errmsg)
  end subroutine

  ! Errors and texts.

  ! A call in which this module found a `fault` still goes to C, with a null pointer for C to refuse. So the
  ! solver is left as after any other error, and only the message is replaced.
  subroutine check(code, stat, errmsg, fault)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable, intent(in), optional :: fault
    character(:), allocatable :: message
    if (present(stat)) stat = vpgcr_ok
    if (code == vpgcr_ok) return
    call copy_text(c_last_error(), message)
    if (present(fault) .and. code == vpgcr_error_invalid_input) then
      if (allocated(fault)) message = trim(fault)
    end if
    call fail(int(code), message, stat, errmsg)
  end subroutine

  subroutine fail(code, message, stat, errmsg)
    integer, intent(in) :: code
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. present(stat)) then
      write (error_unit, '(2a)') "vpgcr: ", message
      flush (error_unit)
      stop 2  ! After ERROR STOP, a backtrace would bury the message.
    end if
    stat = code
    if (present(errmsg)) errmsg = message
  end subroutine

  ! Not a function, since gfortran keeps the length of such a result in a variable that all threads share.
  subroutine copy_text(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end subroutine

end module
