dnl Checks for the libraries and writes config.mk, which the Makefile includes.
AC_PREREQ([2.69])
AC_INIT([pfw], m4_esyscmd_s([sed -n 's/^.define PFW_VERSION "\(.*\)"/\1/p' include/pfw/common.h]))
AC_CONFIG_SRCDIR([include/pfw/pfw.h])

AS_IF([test "`cd "$srcdir" && pwd -P`" != "`pwd -P`"],
      [AC_MSG_ERROR([run ./configure in the source folder; make BUILD=DIR builds elsewhere])])

AC_PROG_CC
AC_ARG_VAR([PKG_CONFIG], [the pkg-config program])
AC_ARG_VAR([PKG_CONFIG_PATH], [more folders for pkg-config to search])
AC_CHECK_PROGS([PKG_CONFIG], [pkg-config pkgconf], [false])
export PKG_CONFIG_PATH

dnl PFW_USE_FOLDERS(MODULES): lets the compiler find them where pkg-config says that they are.
AC_DEFUN([PFW_USE_FOLDERS], [
for flag in `$PKG_CONFIG --cflags-only-I $1 2>/dev/null`; do
    AS_CASE([" $CPPFLAGS "], [*" $flag "*], [], [CPPFLAGS="$CPPFLAGS $flag"])
done
for flag in `$PKG_CONFIG --libs-only-L $1 2>/dev/null`; do
    AS_CASE([" $LDFLAGS "], [*" $flag "*], [], [LDFLAGS="$LDFLAGS $flag"])
done
])

dnl PFW_REQUIRE(NAME, MODULE, HEADER, LIBRARY, FUNCTION, DEBIAN PACKAGE, FEDORA PACKAGE)
dnl A library that is used through its header alone has no LIBRARY.
AC_DEFUN([PFW_REQUIRE], [
PFW_USE_FOLDERS([$2])
AC_CHECK_HEADER([$3], [found=yes], [found=no], [#define PCRE2_CODE_UNIT_WIDTH 8])
m4_ifval([$4], [AS_IF([test $found = yes], [AC_CHECK_LIB([$4], [$5], [:], [found=no])])])
AS_IF([test $found = no], [missing="$missing
  $1: install $6 (Debian, Ubuntu) or $7 (Fedora, RHEL)"])
])

missing=
PFW_REQUIRE([zlib], [zlib], [zlib.h], [z], [inflatePrime], [zlib1g-dev], [zlib-devel])
PFW_REQUIRE([cJSON], [libcjson], [cjson/cJSON.h], [cjson], [cJSON_ParseWithLengthOpts],
            [libcjson-dev], [cjson-devel])
PFW_REQUIRE([xxHash], [libxxhash], [xxhash.h], [], [], [libxxhash-dev], [xxhash-devel])
PFW_REQUIRE([LMDB], [lmdb], [lmdb.h], [lmdb], [mdb_env_open], [liblmdb-dev], [lmdb-devel])
PFW_REQUIRE([zstd], [libzstd], [zstd.h], [zstd], [ZSTD_compress2], [libzstd-dev], [libzstd-devel])
PFW_REQUIRE([PCRE2 10.30 or later], [libpcre2-8], [pcre2.h], [pcre2-8], [pcre2_set_heap_limit_8],
            [libpcre2-dev], [pcre2-devel])
AS_IF([test -n "$missing"], [AC_MSG_ERROR([pfw needs these libraries:$missing
For a library in a folder of your own, set PKG_CONFIG_PATH, or CPPFLAGS and LDFLAGS.])])

dnl PFW_OPTIONAL(OPTION, MODULES, WHAT IT GIVES, DEBIAN PACKAGES, [LEAST VERSION])
dnl The Makefile asks pkg-config for the same modules, and leaves out those in WITHOUT.
AC_DEFUN([PFW_OPTIONAL], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $3])], [], [with_$1=check])
wanted="$2[]m4_ifval([$5], [ >= $5])"
AC_MSG_CHECKING([for $wanted])
AS_IF([test "$with_$1" != no && $PKG_CONFIG --exists "$wanted" 2>/dev/null], [found=yes], [found=no])
AC_MSG_RESULT([$found])
AS_CASE([$found-$with_$1],
        [yes-*], [PFW_USE_FOLDERS([$2])],
        [no-no], [WITHOUT="$WITHOUT $2"],
        [no-check], [WITHOUT="$WITHOUT $2"; left_out="$left_out
  $3: install $4[]m4_ifval([$5], [ $5 or later])"],
        [AC_MSG_ERROR([pkg-config does not find $wanted: install $4])])
])

left_out=
WITHOUT=
PFW_OPTIONAL([isal], [libisal], [gzip at three times zlib's speed], [libisal-dev])
PFW_OPTIONAL([reports], [gsl yaml-0.1], [pfw-report and pfw-view], [libgsl-dev libyaml-dev])
PFW_OPTIONAL([viewer], [libmicrohttpd], [pfw-view], [libmicrohttpd-dev], [0.9.74])
PFW_OPTIONAL([ctf], [babeltrace2], [CTF in pfw-import], [libbabeltrace2-dev babeltrace2])
PFW_OPTIONAL([ftrace], [libtracecmd libtraceevent libtracefs], [trace.dat in pfw-import],
             [libtracecmd-dev libtraceevent-dev libtracefs-dev])

AC_ARG_VAR([MPICC], [the MPI compiler wrapper that builds pfw-mpi])
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [leave out pfw-mpi])], [], [with_mpi=check])
AS_IF([test "$with_mpi" != no], [AC_CHECK_PROGS([MPICC], [mpicc])], [MPICC=])
AS_CASE([$with_mpi-$MPICC],
        [no-], [WITHOUT="$WITHOUT mpi"],
        [check-], [WITHOUT="$WITHOUT mpi"; left_out="$left_out
  pfw-mpi: install libopenmpi-dev, or set MPICC"],
        [*-], [AC_MSG_ERROR([no mpicc: install libopenmpi-dev, or set MPICC])])
AC_SUBST([WITHOUT])

AC_CONFIG_FILES([config.mk:packaging/config.mk.in])
AC_OUTPUT

AS_IF([test -n "$left_out"], [AC_MSG_NOTICE([left out, for lack of these Debian packages:$left_out])])
