AM_CFLAGS = $(OPENMP_CFLAGS)
lib_LTLIBRARIES = libscale.la libshift.la
libscale_la_SOURCES = scale.c
libshift_la_SOURCES = shift.f90
bin_PROGRAMS = mixed
mixed_SOURCES = main.cpp
mixed_LDADD = libscale.la libshift.la $(FCLIBS)
