/* Looks into the compiler's array descriptors, for ckpt_memory.f90. */

#include CKPT_DESCRIPTOR_HEADER

/* NOLINTBEGIN(misc-use-internal-linkage): Fortran calls these, so no C header declares them */

/* Whether elements of `bytes` each lie side by side. gfortran's is_contiguous says that they do for
 * a component such as particles%x, and that they do not for a(1:2, 3:3). */
bool ckpt__fortran_is_dense(const CFI_cdesc_t *array, size_t bytes)
{
    /* For a component, gfortran may describe the whole structs, even if there is only one. */
    bool dense = array->elem_len == bytes;
    for (int axis = 0; axis < array->rank; axis++) {
        const CFI_dim_t *dimension = &array->dim[axis];
        if (dimension->extent == 0)
            return true;
        dense &= dimension->extent == 1 || dimension->sm == (CFI_index_t)bytes;
        bytes *= (size_t)dimension->extent;
    }
    return dense;
}

bool ckpt__fortran_is_text(const CFI_cdesc_t *array)
{
    return array->type == CFI_type_char;
}

size_t ckpt__fortran_element_bytes(const CFI_cdesc_t *array)
{
    return array->elem_len;
}

/* NOLINTEND(misc-use-internal-linkage) */
