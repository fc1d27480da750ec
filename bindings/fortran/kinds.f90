! Prints this compiler's intrinsic types, as a CMake list.
program kinds
  use, intrinsic :: iso_fortran_env
  implicit none
  integer :: i
  write (*, '(*(a, ":", i0, :, ";"))') &
    ('integer', integer_kinds(i), i = 1, size(integer_kinds)), &
    ('real', real_kinds(i), 'complex', real_kinds(i), i = 1, size(real_kinds)), &
    ('logical', logical_kinds(i), i = 1, size(logical_kinds)), &
    ('character', character_kinds(i), i = 1, size(character_kinds))
end program
