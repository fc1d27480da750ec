! Typed buffers: queues of packed values.
module ckpt_buffers
  use ckpt_c
  use ckpt_errors
  use ckpt_memory
  use ckpt_types
  implicit none
  private
  public :: ckpt_buffer_clear, ckpt_buffer_rewind, ckpt_buffer_free, ckpt_buffer_bytes, &
    ckpt_buffer_load, ckpt_buffer_print, ckpt_peek
  public :: pack_memory, unpack_memory

  ! It starts empty, and gets its memory on first use.
  type, public :: ckpt_buffer
    type(c_ptr) :: handle = c_null_ptr
  end type

contains

  type(c_ptr) function made(buffer)
    type(ckpt_buffer), intent(inout) :: buffer
    if (.not. c_associated(buffer%handle)) buffer%handle = c_buffer_new()
    if (.not. c_associated(buffer%handle)) error stop 'ckpt: out of memory'
    made = buffer%handle
  end function

  subroutine pack_memory(buffer, place, stat, errmsg)
    type(ckpt_buffer), intent(inout) :: buffer
    type(memory), intent(in) :: place
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. usable(place, 'the value to pack', stat, errmsg)) return
    call release(place, c_pack(made(buffer), place%address, place%count, place%datatype%handle), &
                 stat, errmsg)
  end subroutine

  subroutine unpack_memory(buffer, place, stat, errmsg)
    type(ckpt_buffer), intent(inout) :: buffer
    type(memory), intent(in) :: place
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. usable(place, 'the variable to unpack into', stat, errmsg)) return
    call release(place, c_unpack_exact(made(buffer), place%address, place%count, &
                                       place%datatype%handle), stat, errmsg)
  end subroutine

  ! How many elements the next item has: of text, how many characters.
  subroutine ckpt_peek(buffer, count, stat, errmsg)
    type(ckpt_buffer), intent(inout) :: buffer
    integer(c_int64_t), intent(out) :: count
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_size_t) :: found
    found = 0
    call report(c_peek(made(buffer), c_null_ptr, found), stat, errmsg)
    count = found
  end subroutine

  subroutine ckpt_buffer_clear(buffer)
    type(ckpt_buffer), intent(inout) :: buffer
    call c_buffer_clear(made(buffer))
  end subroutine

  subroutine ckpt_buffer_rewind(buffer)
    type(ckpt_buffer), intent(inout) :: buffer
    call c_buffer_rewind(made(buffer))
  end subroutine

  subroutine ckpt_buffer_free(buffer)
    type(ckpt_buffer), intent(inout) :: buffer
    call c_buffer_free(buffer%handle)
    buffer = ckpt_buffer()
  end subroutine

  subroutine ckpt_buffer_bytes(buffer, bytes)
    type(ckpt_buffer), intent(inout) :: buffer
    integer(c_int8_t), allocatable, intent(out) :: bytes(:)
    integer(c_int8_t), pointer :: own(:)
    integer(c_size_t) :: length
    type(c_ptr) :: address
    length = 0
    address = c_buffer_bytes(made(buffer), length)
    call c_f_pointer(address, own, [length])
    allocate (bytes(length))
    if (length > 0) bytes(:) = own
  end subroutine

  subroutine ckpt_buffer_load(buffer, bytes, stat, errmsg)
    type(ckpt_buffer), intent(inout) :: buffer
    integer(c_int8_t), intent(in), contiguous, target :: bytes(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_buffer_load(made(buffer), c_loc(bytes), size(bytes, kind=c_size_t)), stat, errmsg)
  end subroutine

  subroutine ckpt_buffer_print(buffer, unit, stat, errmsg)
    type(ckpt_buffer), intent(inout) :: buffer
    integer, intent(in), optional :: unit
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(listing), target :: lines
    call open_listing(lines)
    call print_listing(lines, c_buffer_print(lines%stream, c_null_ptr, made(buffer)), unit, stat, &
                       errmsg)
  end subroutine
end module
