/* Constants that the compiler defines itself, except under -nogpulib. */
#include <stdint.h>

__attribute__((weak)) const uint32_t __omp_rtl_debug_kind = 0;

#ifdef __AMDGPU__
/* Lets one build of the runtime serve every code object version. */
__attribute__((weak, address_space(4))) const uint32_t __oclc_ABI_version = 600;
#endif
