AC_PREREQ([2.69])
AC_INIT([git-agent], [0.2.0-dev])
AC_CONFIG_SRCDIR([git-agent/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# What roles write is read by this code, so it is hardened unless the builder chooses the flags.
: "${CFLAGS=-g -O2 -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection}"
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if __GNUC__ < 16 && __clang_major__ < 22
#error too old
#endif]])], [], [AC_MSG_ERROR([GCC 16 or Clang 22 is needed, and $CC is older; set CC to a newer one])])
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([BSD], [libbsd libmd])
PKG_CHECK_MODULES([CURL], [libcurl >= 7.81])
PKG_CHECK_MODULES([EXPAT], [expat])
PKG_CHECK_MODULES([GIT2], [libgit2 >= 1.1])
PKG_CHECK_MODULES([GNUTLS], [gnutls >= 3.7])
PKG_CHECK_MODULES([JSON], [json-c >= 0.15])
PKG_CHECK_MODULES([PCRE2], [libpcre2-8 >= 10.34])
PKG_CHECK_MODULES([SECCOMP], [libseccomp >= 2.5])
PKG_CHECK_MODULES([YAML], [yaml-0.1])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([HTTP], [libllhttp >= 8], [AC_DEFINE([HAVE_LLHTTP], [1], [Parse HTTP with llhttp])],
  [AC_CHECK_HEADER([http_parser.h], [HTTP_LIBS=-lhttp_parser],
    [AC_MSG_ERROR([the headers of llhttp, or of http-parser, are needed])])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])
AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
AS_IF([test -z "$SCDOC"], [AC_MSG_ERROR([scdoc is needed to build the man pages])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [instrument for ASan, UBSan and libFuzzer; needs Clang])])
AS_IF([test "$enable_sanitizers" = yes], [AC_SUBST([SANITIZE],
  ["-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -fno-omit-frame-pointer"])])

# The shim starts once a role, so where it can, it does without the dynamic loader.
AC_ARG_ENABLE([static-shim], [AS_HELP_STRING([--disable-static-shim], [link the shim dynamically])])
AS_IF([test "$enable_static_shim" != no], [
	saved_CFLAGS=$CFLAGS saved_LIBS=$LIBS
	CFLAGS="$CFLAGS $SECCOMP_CFLAGS -static-pie" LIBS=$SECCOMP_LIBS
	AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <seccomp.h>], [return !seccomp_init(0);])],
		[AC_SUBST([SHIM_LDFLAGS], [-static-pie])])
	CFLAGS=$saved_CFLAGS LIBS=$saved_LIBS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
