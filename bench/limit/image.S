/* The kernels' cubin. With OFFLOAD_SECTION, also the section in which the driver double looks for their twins. */
    .section .rodata
    .balign 8
    .globl kernelImage
kernelImage:
    .incbin "kernels.cubin"

#ifdef OFFLOAD_SECTION
    .section .llvm.offloading, "a"
    .balign 8
    .incbin "kernels.offload"
#endif

    .section .note.GNU-stack, ""
