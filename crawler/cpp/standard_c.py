"""The names of the C library, by header. A header that is listed earlier is the usual one."""


def _sized(pattern: str) -> str:
    return " ".join(pattern.format(bits) for bits in (8, 16, 32, 64))


C_NAMES = {
    "stddef": "size_t ptrdiff_t max_align_t",
    "stdint": "intmax_t uintmax_t intptr_t uintptr_t "
    + _sized("int{0}_t uint{0}_t int_least{0}_t uint_least{0}_t int_fast{0}_t uint_fast{0}_t"),
    "inttypes": "imaxabs imaxdiv imaxdiv_t strtoimax strtoumax",
    "stdarg": "va_list",
    "stdio": """FILE fpos_t size_t clearerr fclose feof ferror fflush fgetc fgetpos fgets fopen
        fprintf fputc fputs fread freopen fscanf fseek fsetpos ftell fwrite getc getchar perror
        printf putc putchar puts remove rename rewind scanf setbuf setvbuf snprintf sprintf sscanf
        tmpfile tmpnam ungetc vfprintf vfscanf vprintf vscanf vsnprintf vsprintf vsscanf""",
    "stdlib": """size_t div_t ldiv_t lldiv_t _Exit abort abs aligned_alloc at_quick_exit atexit
        atof atoi atol atoll bsearch calloc div exit free getenv labs ldiv llabs lldiv malloc mblen
        mbstowcs mbtowc qsort quick_exit rand realloc srand strtod strtof strtol strtold strtoll
        strtoul strtoull system wcstombs wctomb""",
    "string": """size_t memchr memcmp memcpy memmove memset strcat strchr strcmp strcoll strcpy
        strcspn strerror strlen strncat strncmp strncpy strpbrk strrchr strspn strstr strtok
        strxfrm""",
    "ctype": """isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace
        isupper isxdigit tolower toupper""",
    "math": """double_t float_t acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh
        erf erfc exp exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb
        ldexp lgamma llrint llround log log10 log1p
        log2 logb lrint lround modf nan nanf nearbyint nextafter pow remainder remquo rint round
        roundf scalbn sin sinh sqrt tan tanh tgamma trunc truncf fmaxf fminf""",
    "time": """size_t clock_t time_t tm timespec asctime clock ctime difftime gmtime localtime
        mktime strftime time timespec_get""",
    "signal": "sig_atomic_t raise signal",
    "setjmp": "jmp_buf longjmp",
    "locale": "lconv localeconv setlocale",
    "fenv": "fenv_t fexcept_t feclearexcept fegetround feraiseexcept fesetround fetestexcept",
    "wchar": """size_t mbstate_t wint_t btowc fgetwc fgetws fputwc fputws fwide fwprintf mbrlen
        mbrtowc mbsinit mbsrtowcs swprintf swscanf vswprintf wcrtomb wcscat wcschr wcscmp wcscpy
        wcsftime wcslen wcsncmp wcsncpy wcsrchr wcsrtombs wcsstr wcstod wcstol wcstoul wctob
        wmemchr wmemcmp wmemcpy wmemmove wmemset wprintf""",
    "wctype": """wint_t wctype_t iswalnum iswalpha iswdigit iswlower iswprint iswpunct iswspace
        iswupper towlower towupper""",
    "uchar": "c16rtomb c32rtomb mbrtoc16 mbrtoc32",
}
"""Global in `<name.h>`, and in `std` too with `<cname>`."""

C_MACRO_OR_STD = {"math": "fpclassify isfinite isgreater isinf isless isnan isnormal signbit"}
"""Macros in `<name.h>`, and functions in `std` alone with `<cname>`."""

C_MACROS = {
    "stddef": "NULL offsetof",
    "assert": "assert",
    "errno": """errno E2BIG EACCES EADDRINUSE EAGAIN EBADF EBUSY ECANCELED ECONNABORTED
        ECONNREFUSED ECONNRESET EDOM EEXIST EFAULT EILSEQ EINPROGRESS EINTR EINVAL EIO EISDIR
        EMFILE ENAMETOOLONG ENODEV ENOENT ENOMEM ENOSPC ENOSYS ENOTCONN ENOTDIR ENOTEMPTY ENOTSUP
        EOVERFLOW EPERM EPIPE ERANGE ETIMEDOUT EWOULDBLOCK""",
    "float": "FLT_RADIX DECIMAL_DIG "
    + " ".join(
        f"{kind}_{limit}"
        for kind in ("FLT", "DBL", "LDBL")
        for limit in ("DIG", "EPSILON", "MANT_DIG", "MAX", "MAX_EXP", "MIN", "MIN_EXP")
    ),
    "limits": """CHAR_BIT CHAR_MAX CHAR_MIN INT_MAX INT_MIN LLONG_MAX LLONG_MIN LONG_MAX LONG_MIN
        MB_LEN_MAX SCHAR_MAX SCHAR_MIN SHRT_MAX SHRT_MIN UCHAR_MAX UINT_MAX ULLONG_MAX ULONG_MAX
        USHRT_MAX""",
    "stdint": "SIZE_MAX PTRDIFF_MAX PTRDIFF_MIN INTMAX_MAX INTPTR_MAX UINTMAX_MAX UINTPTR_MAX "
    + _sized("INT{0}_MAX INT{0}_MIN UINT{0}_MAX INT{0}_C UINT{0}_C"),
    "inttypes": "PRIdMAX PRIuMAX PRIdPTR PRIuPTR PRIxPTR "
    + _sized("PRId{0} PRIi{0} PRIu{0} PRIx{0} PRIX{0} SCNd{0} SCNu{0} SCNx{0}"),
    "stdarg": "va_arg va_copy va_end va_start",
    "stdio": "NULL BUFSIZ EOF FILENAME_MAX SEEK_CUR SEEK_END SEEK_SET stderr stdin stdout",
    "stdlib": "NULL EXIT_FAILURE EXIT_SUCCESS MB_CUR_MAX RAND_MAX",
    "string": "NULL",
    "math": """FP_INFINITE FP_NAN FP_NORMAL FP_SUBNORMAL FP_ZERO HUGE_VAL HUGE_VALF INFINITY NAN
        acosf asinf atan2f atanf ceilf cosf expf fabsf floorf fmodf log10f logf powf sinf sqrtf
        tanf tanhf""",
    "time": "NULL CLOCKS_PER_SEC",
    "signal": "SIGABRT SIGFPE SIGILL SIGINT SIGSEGV SIGTERM SIG_DFL SIG_ERR SIG_IGN",
    "setjmp": "setjmp",
    "locale": "NULL LC_ALL LC_COLLATE LC_CTYPE LC_MONETARY LC_NUMERIC LC_TIME",
    "fenv": "FE_ALL_EXCEPT FE_DOWNWARD FE_TONEAREST FE_TOWARDZERO FE_UPWARD",
    "wchar": "NULL WEOF WCHAR_MAX WCHAR_MIN",
}
"""Global with either header: macros, and the functions that some libraries leave out of `std`."""

ONLY_C_HEADER = {
    "stdatomic": """atomic_bool atomic_int atomic_uint atomic_long atomic_size_t atomic_flag
        atomic_load atomic_store atomic_exchange atomic_fetch_add atomic_fetch_sub""",
    "threads": "thrd_t thrd_create thrd_join mtx_t mtx_init mtx_lock mtx_unlock cnd_t",
}
"""Of C alone."""
