! Errors, reported as by ALLOCATE, and text on its way to and from C.
module ckpt_errors
  use, intrinsic :: iso_fortran_env, only: error_unit
  use ckpt_c
  implicit none
  private
  public :: report, refuse, c_text, text_at

  integer, parameter, public :: CKPT_OK = 0, CKPT_EINVAL = -1, CKPT_ENOMEM = -2, CKPT_EIO = -3, &
    CKPT_ENOENT = -4, CKPT_EMISMATCH = -5, CKPT_EDAMAGED = -6, CKPT_EBUSY = -7, CKPT_EORDER = -8, &
    CKPT_EDAEMON = -9, CKPT_ETIMEOUT = -10, CKPT_ERANK = -11, CKPT_ELIMIT = -12, &
    CKPT_ESPACE = -13, CKPT_EEND = -14, CKPT_EVERSION = -15, CKPT_ECALLBACK = -16

contains

  ! Without `stat`, an error ends the program.
  subroutine refuse(code, message, stat, errmsg)
    integer, intent(in) :: code
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. present(stat)) then
      write (error_unit, '(2a)') 'ckpt: ', message
      flush (error_unit)
      error stop 1
    end if
    stat = code
    if (present(errmsg)) errmsg = message
  end subroutine

  subroutine report(rc, stat, errmsg)
    integer(c_int), intent(in) :: rc
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (rc < 0) then
      call refuse(int(rc), text_at(c_error()), stat, errmsg)
    else if (present(stat)) then
      stat = CKPT_OK
    end if
  end subroutine

  pure function c_text(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1) :: c_text
    c_text = trim(text)//c_null_char
  end function

  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    if (len(text) > 0) text = transfer(letters, text)
  end function
end module
