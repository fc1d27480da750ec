! A job's life.
module ckpt_jobs
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use ckpt_c
  use ckpt_errors
  use ckpt_memory, only: memory
  use ckpt_buffers, only: ckpt_buffer
  implicit none
  private
  public :: ckpt_open, ckpt_resume, ckpt_step, ckpt_save, ckpt_wait, ckpt_finish, ckpt_close, &
    ckpt_request, ckpt_get_status, ckpt_on_capture, ckpt_protect_callbacks, ckpt_protect_file, &
    ckpt_protect_log, ckpt_hook, ckpt_callback
  public :: remembered

  ! A `stat` other than 0 fails the save or the resume.
  abstract interface
    subroutine ckpt_hook(stat)
      integer, intent(inout) :: stat
    end subroutine
    subroutine ckpt_callback(buffer, stat)
      import :: ckpt_buffer
      type(ckpt_buffer), intent(inout) :: buffer
      integer, intent(inout) :: stat
    end subroutine
  end interface

  ! What the job has to find again: a variable, a file, a pair of callbacks, or (first) the hook.
  type :: attachment
    character(:), allocatable :: name, path
    type(memory) :: place
    procedure(ckpt_callback), pointer, nopass :: save => null(), load => null()
    procedure(ckpt_hook), pointer, nopass :: hook => null()
    type(attachment), pointer :: next => null()
  end type

  type, public :: ckpt_job
    type(c_ptr) :: handle = c_null_ptr ! C's ckpt_job *
    type(attachment), pointer, private :: first => null()
  end type

  type, public :: ckpt_status
    character(:), allocatable :: name, store
    integer :: rank = 0, size = 0
    integer(int64) :: restored_seq = 0, restored_step = 0, durable_seq = 0, durable_step = 0
  end type

  type :: kept_text
    character(:), allocatable :: text
  end type

  interface ckpt_step
    module procedure step_32, step_64
  end interface

  interface ckpt_save
    module procedure save_32, save_64
  end interface

contains

  ! Null for a text that is absent or blank.
  type(c_ptr) function address_of(text, kept)
    character(*), intent(in), optional :: text
    type(kept_text), intent(out), target :: kept
    address_of = c_null_ptr
    if (.not. present(text)) return
    kept%text = c_text(text)
    if (text /= '') address_of = c_loc(kept%text)
  end function

  subroutine ckpt_open(job, name, store, every, keep, staging, signals, triggers, timeout, rank, &
                       size, launch, stat, errmsg)
    type(ckpt_job), intent(out) :: job
    character(*), intent(in) :: name
    character(*), intent(in), optional :: store, every, keep, staging, signals, triggers, timeout
    integer, intent(in), optional :: rank, size
    character(*), intent(in), optional :: launch
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_options) :: options
    type(kept_text), target :: kept(8)
    integer(c_int) :: rc
    options%struct_size = c_sizeof(options)
    options%texts = [address_of(store, kept(1)), address_of(every, kept(2)), &
                     address_of(keep, kept(3)), address_of(staging, kept(4)), &
                     address_of(signals, kept(5)), address_of(triggers, kept(6)), &
                     address_of(timeout, kept(7))]
    options%launch = address_of(launch, kept(8))
    if (present(rank)) options%rank = rank
    if (present(size)) options%size = size
    rc = c_open(c_text(name), options, job%handle)
    if (rc == CKPT_OK) then
      allocate (job%first)
      rc = c_on_capture(job%handle, c_funloc(on_capture), c_loc(job%first))
    end if
    call report(rc, stat, errmsg)
  end subroutine

  ! A unit keeps its place in a file, and so would write beyond the end of one that is cut back.
  subroutine ckpt_resume(job, restored, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    logical, intent(out), optional :: restored
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(attachment), pointer :: each
    integer(c_int) :: rc
    if (present(restored)) restored = .false.
    each => job%first
    do while (associated(each))
      if (unit_of(each) /= -1) then
        call refuse(CKPT_EORDER, each%path//' is open, but the resume may change it; open it '// &
                    'after ckpt_resume', stat, errmsg)
        return
      end if
      each => each%next
    end do
    rc = c_resume(job%handle)
    if (present(restored)) restored = rc == c_outcome_restored
    call report(rc, stat, errmsg)
  end subroutine

  ! `stopping`: the state is durable, and the job was asked to end.
  subroutine step_64(job, step, stopping, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    integer(int64), intent(in) :: step
    logical, intent(out) :: stopping
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: rc
    rc = c_step(job%handle, step)
    stopping = rc == c_outcome_stop
    call report(rc, stat, errmsg)
  end subroutine

  subroutine step_32(job, step, stopping, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    integer(int32), intent(in) :: step
    logical, intent(out) :: stopping
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call step_64(job, int(step, int64), stopping, stat, errmsg)
  end subroutine

  subroutine save_64(job, step, label, pin, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    integer(int64), intent(in) :: step
    character(*), intent(in), optional :: label
    logical, intent(in), optional :: pin
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kept_text), target :: kept
    integer(c_int) :: flags
    flags = 0
    if (present(pin)) flags = merge(c_pin, 0_c_int, pin)
    call report(c_save_as(job%handle, step, address_of(label, kept), flags), stat, errmsg)
  end subroutine

  subroutine save_32(job, step, label, pin, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    integer(int32), intent(in) :: step
    character(*), intent(in), optional :: label
    logical, intent(in), optional :: pin
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call save_64(job, int(step, int64), label, pin, stat, errmsg)
  end subroutine

  subroutine ckpt_wait(job, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_wait(job%handle), stat, errmsg)
  end subroutine

  subroutine ckpt_finish(job, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_finish(job%handle), stat, errmsg)
  end subroutine

  subroutine ckpt_close(job, stat, errmsg)
    type(ckpt_job), intent(inout) :: job
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(attachment), pointer :: next
    integer(c_int) :: rc
    rc = c_close(job%handle)
    job%handle = c_null_ptr
    do while (associated(job%first))
      next => job%first%next
      deallocate (job%first)
      job%first => next
    end do
    call report(rc, stat, errmsg)
  end subroutine

  subroutine ckpt_request(job, stop, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    logical, intent(in) :: stop
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_request(job%handle, logical(stop, c_bool)), stat, errmsg)
  end subroutine

  subroutine ckpt_get_status(job, status, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    type(ckpt_status), intent(out) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_status) :: found
    integer(c_int) :: rc
    found%struct_size = c_sizeof(found)
    rc = c_get_status(job%handle, found)
    call report(rc, stat, errmsg)
    if (rc < 0) return
    status = ckpt_status(null(), null(), found%rank, found%size, found%restored_seq, &
                         found%restored_step, found%durable_seq, found%durable_step)
    status%name = text_at(found%name)
    status%store = text_at(found%store)
  end subroutine

  ! ---- Callbacks and files ----

  ! The job keeps `added` if the call that had the result `rc` took it.
  subroutine attach(job, added, rc, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    type(attachment), pointer, intent(inout) :: added
    integer(c_int), intent(in) :: rc
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(attachment), pointer :: first
    first => job%first
    if (associated(first) .and. (rc == CKPT_OK)) then
      added%next => first%next
      first%next => added
    else
      deallocate (added)
    end if
    call report(rc, stat, errmsg)
  end subroutine

  ! Where an open job keeps how the variable `name` was last described. Null unless it has one, or
  ! is to `add` one.
  function remembered(job, name, add) result(place)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    logical, intent(in) :: add
    type(memory), pointer :: place
    type(attachment), pointer :: each
    place => null()
    each => job%first
    if (add) then
      allocate (each)
      each%name = name
      call attach(job, each, int(CKPT_OK, c_int))
    end if
    do while (associated(each) .and. .not. associated(place))
      if (allocated(each%name)) then
        if (each%name == name) place => each%place
      end if
      each => each%next
    end do
  end function

  subroutine ckpt_on_capture(job, hook)
    type(ckpt_job), intent(inout) :: job
    procedure(ckpt_hook) :: hook
    if (.not. associated(job%first)) call refuse(CKPT_EORDER, 'the job is not open')
    job%first%hook => hook
  end subroutine

  subroutine ckpt_protect_callbacks(job, name, save, load, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    procedure(ckpt_callback) :: save, load
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(attachment), pointer :: added
    integer(c_int) :: rc
    allocate (added)
    added%save => save
    added%load => load
    rc = c_protect_callbacks(job%handle, c_text(name), c_funloc(on_save), c_funloc(on_load), &
                             c_loc(added))
    call attach(job, added, rc, stat, errmsg)
  end subroutine

  subroutine add_file(protect, job, name, path, stat, errmsg)
    procedure(c_protect_file) :: protect
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name, path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(attachment), pointer :: added
    allocate (added)
    added%path = trim(path)
    call attach(job, added, protect(job%handle, c_text(name), c_text(path)), stat, errmsg)
  end subroutine

  subroutine ckpt_protect_file(job, name, path, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name, path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call add_file(c_protect_file, job, name, path, stat, errmsg)
  end subroutine

  subroutine ckpt_protect_log(job, name, path, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name, path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call add_file(c_protect_log, job, name, path, stat, errmsg)
  end subroutine

  ! -1 unless it is a file, and open.
  integer function unit_of(attached)
    type(attachment), intent(in) :: attached
    unit_of = -1
    if (allocated(attached%path)) inquire (file=attached%path, number=unit_of)
  end function

  ! The library flushes C's streams, but knows nothing of Fortran's units.
  integer(c_int) function on_capture(context) bind(c, name='')
    type(c_ptr), value :: context
    type(attachment), pointer :: each
    integer :: stat, unit
    call c_f_pointer(context, each)
    stat = 0
    if (associated(each%hook)) call each%hook(stat)
    do while (stat == 0 .and. associated(each))
      unit = unit_of(each)
      if (unit /= -1) flush (unit, iostat=stat)
      each => each%next
    end do
    on_capture = -abs(stat)
  end function

  integer(c_int) function run(callback, handle)
    procedure(ckpt_callback) :: callback
    type(c_ptr), intent(in) :: handle
    type(ckpt_buffer) :: buffer
    integer :: stat
    buffer%handle = handle
    stat = 0
    call callback(buffer, stat)
    run = -abs(stat)
  end function

  integer(c_int) function on_save(context, buffer) bind(c, name='')
    type(c_ptr), value :: context, buffer
    type(attachment), pointer :: attached
    call c_f_pointer(context, attached)
    on_save = run(attached%save, buffer)
  end function

  integer(c_int) function on_load(context, buffer) bind(c, name='')
    type(c_ptr), value :: context, buffer
    type(attachment), pointer :: attached
    call c_f_pointer(context, attached)
    on_load = run(attached%load, buffer)
  end function
end module
