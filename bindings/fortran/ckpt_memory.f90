! Describes a variable as C needs it: address, count, type and shape.
module ckpt_memory
  use ckpt_c
  use ckpt_errors
  implicit none
  private
  public :: memory, intrinsic_memory, typed_memory, intrinsic_type, usable, release

  type, public :: ckpt_type
    integer(c_intptr_t) :: handle = 0
  end type

  type(ckpt_type), parameter, public :: CKPT_BYTE = ckpt_type(1), CKPT_BOOL = ckpt_type(2), &
    CKPT_INT8 = ckpt_type(8), CKPT_INT16 = ckpt_type(9), CKPT_INT32 = ckpt_type(10), &
    CKPT_INT64 = ckpt_type(11), CKPT_FLOAT = ckpt_type(16), CKPT_DOUBLE = ckpt_type(17), &
    CKPT_FLOAT_COMPLEX = ckpt_type(20), CKPT_DOUBLE_COMPLEX = ckpt_type(21), &
    CKPT_CHAR = ckpt_type(35)

  ! It holds a reference to its type, until `release`.
  type :: memory
    type(c_ptr) :: address = c_null_ptr
    integer(c_size_t) :: count = 0, ndims = 0, extents(c_dims_max) = 0
    type(ckpt_type) :: datatype
    integer(c_intptr_t) :: element = 0 ! equal for variables of one type, kind and length
    character(100) :: fault = ''
  end type

  type :: builtin
    character(9) :: family
    integer :: bytes
    type(ckpt_type) :: datatype
  end type

  type(builtin), parameter :: builtins(*) = [ &
    builtin('integer', 1, CKPT_INT8), builtin('integer', 2, CKPT_INT16), &
    builtin('integer', 4, CKPT_INT32), builtin('integer', 8, CKPT_INT64), &
    builtin('logical', 1, CKPT_BOOL), builtin('logical', 2, CKPT_INT16), &
    builtin('logical', 4, CKPT_INT32), builtin('logical', 8, CKPT_INT64), &
    builtin('real', 4, CKPT_FLOAT), builtin('real', 8, CKPT_DOUBLE), &
    builtin('complex', 8, CKPT_FLOAT_COMPLEX), builtin('complex', 16, CKPT_DOUBLE_COMPLEX)]

contains

  ! A kind that C lacks is a struct of bytes, whose one field names the kind. So two of one size,
  ! such as real(10) and real(16), are never taken for each other. A failure leaves the type null,
  ! which the call that uses it refuses.
  function intrinsic_type(family, kind_number, bytes) result(datatype)
    character(*), intent(in) :: family
    integer, intent(in) :: kind_number
    integer(c_size_t), intent(in) :: bytes
    type(ckpt_type) :: datatype
    character(32), target :: name
    integer :: i, rc
    do i = 1, size(builtins)
      datatype = builtins(i)%datatype
      if (builtins(i)%family == family .and. builtins(i)%bytes == bytes) return
    end do
    if (family == 'character' .and. kind_number == c_char) then
      rc = c_type_contiguous(bytes, CKPT_CHAR%handle, datatype%handle)
    else
      write (name, '(a, i0, a)') family, kind_number, c_null_char
      rc = c_type_struct([c_field(c_loc(name), 0, bytes, CKPT_BYTE%handle)], 1_c_size_t, bytes, &
                         datatype%handle)
    end if
  end function

  function located(variable, bytes) result(place)
    type(*), intent(in), target :: variable(..)
    integer(c_size_t), intent(in) :: bytes
    type(memory) :: place
    place%address = c_loc(variable)
    place%ndims = rank(variable)
    place%extents(:rank(variable)) = shape(variable, c_size_t)
    place%count = product(place%extents(:rank(variable)))
    if (rank(variable) == 0) then
      return ! gfortran's descriptor of a literal text has a wrong length
    else if (any(place%extents < 0)) then
      place%fault = 'is of assumed size; give a section with all its bounds'
    else if (.not. c_is_dense(variable, bytes)) then
      place%fault = 'is not contiguous; give the whole array with a ckpt_type, or a copy'
    end if
  end function

  ! The variable comes last: for text, gfortran passes a hidden length that type(*) does not expect.
  function intrinsic_memory(family, kind_number, bits, variable) result(place)
    type(*), intent(in), target :: variable(..)
    character(*), intent(in) :: family
    integer, intent(in) :: kind_number
    integer(c_size_t), intent(in) :: bits
    type(memory) :: place
    place = located(variable, bits/8)
    place%datatype = intrinsic_type(family, kind_number, bits/8)
    place%element = -(bits*256 + kind_number)*256 - iachar(family(3:3))
  end function

  ! `address` is the caller's c_loc(variable). It compiles only for a target, and it shows whether
  ! `variable` is a temporary copy.
  function typed_memory(variable, datatype, address) result(place)
    type(*), intent(in), target :: variable(..)
    type(ckpt_type), intent(in) :: datatype
    type(c_ptr), intent(in), optional :: address
    type(memory) :: place
    integer(c_size_t) :: bytes, extent
    ! For the reason above, the caller's errmsg cannot be trusted then.
    if (c_is_text(variable)) call refuse(CKPT_EINVAL, 'text takes no ckpt_type; leave that out')
    bytes = c_element_bytes(variable)
    extent = c_type_extent(datatype%handle)
    place = located(variable, bytes)
    place%datatype%handle = c_type_retain(datatype%handle)
    place%element = datatype%handle
    if (place%fault /= '') return
    if (present(address) .and. place%count > 0) then
      if (.not. c_associated(address, place%address)) &
        place%fault = 'is not contiguous, or is not at the address given'
    end if
    if (extent == bytes .or. datatype%handle == 0) return
    if (extent == 0 .or. extent > bytes*place%count) then
      if (place%count > 0) place%fault = 'is smaller than its ckpt_type, or that is empty'
    else
      place%count = bytes*place%count/extent
    end if
    place%ndims = 0
  end function

  ! False, with the error reported and `place` released, if the variable cannot be used.
  logical function usable(place, what, stat, errmsg)
    type(memory), intent(in) :: place
    character(*), intent(in) :: what
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    usable = place%fault == ''
    if (usable) return
    call c_type_release(place%datatype%handle)
    call refuse(CKPT_EINVAL, what//' '//trim(place%fault), stat, errmsg)
  end function

  ! Ends the use of `place` by a call whose result was `rc`.
  subroutine release(place, rc, stat, errmsg)
    type(memory), intent(in) :: place
    integer(c_int), intent(in) :: rc
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call c_type_release(place%datatype%handle)
    call report(rc, stat, errmsg)
  end subroutine
end module
