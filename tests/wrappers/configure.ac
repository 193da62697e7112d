# Knows nothing of Ferry.
AC_INIT([mixed], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PROG_CXX
AC_PROG_FC
AC_OPENMP
AC_FC_LIBRARY_LDFLAGS
LT_INIT([disable-static])
AC_CHECK_LIB([m], [exp])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
