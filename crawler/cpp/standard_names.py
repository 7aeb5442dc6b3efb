"""Which headers of the C and C++ standards, up to C++20, declare a name.

The tables list the names by header. `standard_headers_of`, at the end, looks one up.
"""

from collections import defaultdict
from collections.abc import Iterator

from crawler.model.names import unqualified


def _for_each_width(pattern: str) -> str:
    """Repeat the names in `pattern` for 8, 16, 32 and 64 bits."""
    return " ".join(pattern.format(bits) for bits in (8, 16, 32, 64))


def _with_suffixed(suffix: str, names: str) -> str:
    """Return each of `names` both as it is and with `suffix`."""
    return "".join(f" {name} {name}{suffix}" for name in names.split())


_C_NAMES = {
    "stddef": "size_t ptrdiff_t max_align_t",
    "stdint": "intmax_t uintmax_t intptr_t uintptr_t "
    + _for_each_width(
        "int{0}_t uint{0}_t int_least{0}_t uint_least{0}_t int_fast{0}_t uint_fast{0}_t"
    ),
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

_C_MACRO_OR_STD = {"math": "fpclassify isfinite isgreater isinf isless isnan isnormal signbit"}
"""Macros in `<name.h>`, and functions in `std` alone with `<cname>`."""

_C_MACROS = {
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
    + _for_each_width("INT{0}_MAX INT{0}_MIN UINT{0}_MAX INT{0}_C UINT{0}_C"),
    "inttypes": "PRIdMAX PRIuMAX PRIdPTR PRIuPTR PRIxPTR "
    + _for_each_width("PRId{0} PRIi{0} PRIu{0} PRIx{0} PRIX{0} SCNd{0} SCNu{0} SCNx{0}"),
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

_C_ONLY_NAMES = {
    "stdatomic": """atomic_bool atomic_int atomic_uint atomic_long atomic_size_t atomic_flag
        atomic_load atomic_store atomic_exchange atomic_fetch_add atomic_fetch_sub""",
    "threads": "thrd_t thrd_create thrd_join mtx_t mtx_init mtx_lock mtx_unlock cnd_t",
}
"""Names in C headers that have no `<cname>` form."""

_RANGE_ACCESS = " begin end cbegin cend rbegin rend size ssize empty data"

_CPP_NAMES = {
    "utility": """as_const cmp_equal cmp_less declval exchange forward get in_place in_place_t
        in_place_index in_place_type in_range index_sequence index_sequence_for integer_sequence
        make_index_sequence make_integer_sequence make_pair move move_if_noexcept pair
        piecewise_construct swap tuple_element tuple_size""",
    "algorithm": """adjacent_find all_of any_of binary_search clamp copy copy_backward copy_if
        copy_n count count_if equal equal_range fill fill_n find find_end find_first_of find_if
        find_if_not for_each for_each_n generate generate_n includes inplace_merge is_heap
        is_partitioned is_permutation is_sorted iter_swap lexicographical_compare lower_bound
        make_heap max max_element merge min min_element minmax minmax_element mismatch move
        move_backward next_permutation none_of nth_element partial_sort partition partition_point
        pop_heap prev_permutation push_heap remove remove_copy remove_copy_if remove_if replace
        replace_copy replace_if reverse reverse_copy rotate sample search search_n set_difference
        set_intersection set_symmetric_difference set_union shuffle sort sort_heap stable_partition
        stable_sort swap_ranges transform unique unique_copy upper_bound;
        ranges: all_of any_of copy count count_if equal fill find find_if for_each max max_element
        min min_element none_of reverse sort transform""",
    "iterator": """advance back_insert_iterator back_inserter bidirectional_iterator_tag
        contiguous_iterator_tag distance forward_iterator_tag front_inserter input_iterator_tag
        insert_iterator inserter istream_iterator istreambuf_iterator iterator_traits
        make_move_iterator make_reverse_iterator move_iterator next ostream_iterator
        ostreambuf_iterator output_iterator_tag prev random_access_iterator_tag reverse_iterator"""
    + _RANGE_ACCESS,
    "any": "any any_cast bad_any_cast make_any",
    "array": "array to_array get tuple_element tuple_size" + _RANGE_ACCESS,
    "atomic": """atomic atomic_bool atomic_flag atomic_int atomic_ref atomic_size_t atomic_uint
        atomic_thread_fence memory_order memory_order_acq_rel memory_order_acquire
        memory_order_relaxed memory_order_release memory_order_seq_cst""",
    "barrier": "barrier",
    "bit": """bit_cast bit_ceil bit_floor bit_width countl_zero countr_zero endian has_single_bit
        popcount rotl rotr""",
    "bitset": "bitset",
    "charconv": "chars_format from_chars from_chars_result to_chars to_chars_result",
    "chrono": """; chrono: ceil days duration duration_cast floor high_resolution_clock hours
        microseconds milliseconds minutes nanoseconds round seconds steady_clock system_clock
        time_point time_point_cast weeks year_month_day years""",
    "codecvt": "codecvt_utf16 codecvt_utf8 codecvt_utf8_utf16",
    "compare": "compare_three_way partial_ordering strong_ordering weak_ordering",
    "complex": "complex conj imag norm polar real",
    "concepts": """constructible_from convertible_to copyable derived_from equality_comparable
        floating_point integral invocable movable predicate regular same_as signed_integral
        totally_ordered unsigned_integral""",
    "condition_variable": "condition_variable condition_variable_any cv_status",
    "coroutine": "coroutine_handle coroutine_traits noop_coroutine suspend_always suspend_never",
    "cstddef": "byte nullptr_t to_integer",
    "deque": "deque" + _RANGE_ACCESS,
    "exception": """bad_exception current_exception exception exception_ptr make_exception_ptr
        nested_exception rethrow_exception rethrow_if_nested set_terminate terminate
        throw_with_nested uncaught_exceptions""",
    "filesystem": """; filesystem: absolute canonical copy copy_file copy_options
        create_directories create_directory current_path directory_entry directory_iterator exists
        file_size file_status file_time_type filesystem_error is_directory is_empty is_regular_file
        is_symlink last_write_time path permissions perms recursive_directory_iterator relative
        remove remove_all rename status temp_directory_path weakly_canonical""",
    "forward_list": "forward_list" + _RANGE_ACCESS,
    "fstream": """basic_filebuf basic_fstream basic_ifstream basic_ofstream filebuf fstream
        ifstream ofstream wfstream wifstream wofstream""",
    "functional": """bad_function_call bind bind_front bit_and bit_or bit_xor cref divides equal_to
        function greater greater_equal hash identity invoke less less_equal logical_and logical_not
        logical_or mem_fn minus modulus multiplies negate not_equal_to not_fn plus ref
        reference_wrapper; placeholders: _1 _2 _3 _4 _5""",
    "future": """async future future_error future_status launch packaged_task promise
        shared_future""",
    "initializer_list": "initializer_list",
    "iomanip": """get_time put_time quoted resetiosflags setbase setfill setiosflags setprecision
        setw""",
    "ios": """basic_ios boolalpha dec defaultfloat fixed hex hexfloat internal ios ios_base left
        noboolalpha noskipws nouppercase oct right scientific showbase showpoint showpos skipws
        streamoff streampos streamsize uppercase""",
    "iostream": "cerr cin clog cout wcerr wcin wclog wcout",
    "istream": "basic_iostream basic_istream iostream istream wistream ws",
    "latch": "latch",
    "limits": "float_round_style numeric_limits",
    "list": "list" + _RANGE_ACCESS,
    "locale": """codecvt collate ctype has_facet locale num_get num_put numpunct time_get time_put
        use_facet wstring_convert""",
    "map": "map multimap" + _RANGE_ACCESS,
    "memory": """addressof align allocate_shared allocator allocator_traits bad_weak_ptr
        const_pointer_cast construct_at default_delete destroy destroy_at destroy_n
        dynamic_pointer_cast enable_shared_from_this hash make_shared make_unique owner_less
        pointer_traits reinterpret_pointer_cast shared_ptr static_pointer_cast to_address
        uninitialized_copy uninitialized_copy_n uninitialized_fill uninitialized_fill_n
        uninitialized_move unique_ptr weak_ptr""",
    "memory_resource": "; pmr: memory_resource monotonic_buffer_resource polymorphic_allocator",
    "mutex": """adopt_lock call_once defer_lock lock lock_guard mutex once_flag recursive_mutex
        recursive_timed_mutex scoped_lock timed_mutex try_lock try_to_lock unique_lock""",
    "new": "align_val_t bad_alloc bad_array_new_length launder nothrow nothrow_t set_new_handler",
    "numbers": "; numbers: e ln2 pi pi_v sqrt2",
    "numeric": """accumulate adjacent_difference exclusive_scan gcd inclusive_scan inner_product
        iota lcm midpoint partial_sum reduce transform_reduce""",
    "optional": "bad_optional_access hash make_optional nullopt nullopt_t optional",
    "ostream": "basic_ostream endl ends flush ostream wostream",
    "queue": "priority_queue queue",
    "random": """bernoulli_distribution binomial_distribution default_random_engine
        discrete_distribution exponential_distribution gamma_distribution generate_canonical
        lognormal_distribution minstd_rand mt19937 mt19937_64 normal_distribution
        poisson_distribution random_device seed_seq uniform_int_distribution
        uniform_real_distribution""",
    "ranges": """; ranges: forward_range input_range iterator_t range range_value_t subrange view;
        views: drop filter iota join keys reverse split take transform values""",
    "ratio": "centi giga kilo mega micro milli nano pico ratio ratio_divide ratio_multiply",
    "regex": """basic_regex cmatch match_results regex regex_error regex_match regex_replace
        regex_search smatch sregex_iterator sregex_token_iterator ssub_match wregex""",
    "semaphore": "binary_semaphore counting_semaphore",
    "set": "multiset set" + _RANGE_ACCESS,
    "shared_mutex": "shared_lock shared_mutex shared_timed_mutex",
    "source_location": "source_location",
    "span": "as_bytes as_writable_bytes dynamic_extent span" + _RANGE_ACCESS,
    "sstream": """basic_istringstream basic_ostringstream basic_stringbuf basic_stringstream
        istringstream ostringstream stringbuf stringstream wistringstream wostringstream
        wstringstream""",
    "stack": "stack",
    "stdexcept": """domain_error invalid_argument length_error logic_error out_of_range
        overflow_error range_error runtime_error underflow_error""",
    "stop_token": "stop_callback stop_source stop_token",
    "streambuf": "basic_streambuf streambuf wstreambuf",
    "string": """basic_string char_traits getline hash stod stof stoi stol stold stoll stoul stoull
        string swap to_string to_wstring u16string u32string u8string wstring"""
    + _RANGE_ACCESS,
    "string_view": """basic_string_view hash string_view u16string_view u32string_view
        wstring_view"""
    + _RANGE_ACCESS,
    "system_error": """errc error_category error_code error_condition generic_category
        is_error_code_enum make_error_code system_category system_error""",
    "thread": "jthread thread; this_thread: get_id sleep_for sleep_until yield",
    "tuple": """apply forward_as_tuple get ignore make_from_tuple make_tuple tie tuple tuple_cat
        tuple_element tuple_element_t tuple_size tuple_size_v""",
    "type_traits": """bool_constant false_type integral_constant is_constant_evaluated true_type
        void_t"""
    + _with_suffixed(
        "_t",
        """add_const add_lvalue_reference add_pointer add_rvalue_reference aligned_storage
        common_type conditional decay enable_if invoke_result make_signed make_unsigned
        remove_all_extents remove_const remove_cv remove_cvref remove_extent remove_pointer
        remove_reference remove_volatile type_identity underlying_type""",
    )
    + _with_suffixed(
        "_v",
        """alignment_of conjunction disjunction extent is_abstract is_arithmetic is_array
        is_assignable is_base_of is_class is_const is_constructible is_convertible
        is_copy_assignable is_copy_constructible is_default_constructible is_destructible is_empty
        is_enum is_final is_floating_point is_function is_fundamental is_integral is_invocable
        is_invocable_r is_lvalue_reference is_member_function_pointer is_member_pointer
        is_move_assignable is_move_constructible is_nothrow_constructible
        is_nothrow_move_assignable is_nothrow_move_constructible is_null_pointer is_object
        is_pointer is_polymorphic is_reference is_rvalue_reference is_same is_scalar is_signed
        is_standard_layout is_trivial is_trivially_copyable is_trivially_destructible is_union
        is_unsigned is_void is_volatile negation rank""",
    ),
    "typeindex": "type_index",
    "typeinfo": "bad_cast bad_typeid type_info",
    "unordered_map": "unordered_map unordered_multimap" + _RANGE_ACCESS,
    "unordered_set": "unordered_multiset unordered_set" + _RANGE_ACCESS,
    "valarray": "slice valarray",
    "variant": """bad_variant_access get get_if holds_alternative monostate variant
        variant_alternative variant_alternative_t variant_size variant_size_v visit""",
    "vector": "swap vector" + _RANGE_ACCESS,
    "cmath": "abs lerp",
}
"""The names in `std`. Of two headers with a name, the earlier is the usual one.

After a semicolon, `namespace: names` are in a namespace within `std`.
"""

_IMPLIED_INCLUDES = {
    **dict.fromkeys(
        """algorithm array deque forward_list list map queue random regex set stack string
        unordered_map unordered_set utility valarray vector""".split(),  # noqa: SIM905
        "initializer_list",
    ),
    "bitset": "string",
    "iostream": "ios istream ostream streambuf",
    "cinttypes": "cstdint",
    "inttypes.h": "stdint.h",
}
"""The includes that the standard demands of a header. Any other is the implementation's choice."""


def _names_and_headers() -> Iterator[tuple[str, str]]:
    for header, names in _CPP_NAMES.items():
        for line in names.split(";"):
            namespace, _, listed = line.rpartition(": ")
            prefix = f"std::{namespace.strip()}::" if namespace else "std::"
            yield from ((prefix + name, header) for name in listed.split())
    for header, names in _C_NAMES.items():
        for name in names.split():
            yield from ((name, f"{header}.h"), (name, f"c{header}"))
            yield f"std::{name}", f"c{header}"
    for header, names in _C_MACROS.items():
        for name in names.split():
            yield from ((name, f"{header}.h"), (name, f"c{header}"))
    for header, names in _C_MACRO_OR_STD.items():
        for name in names.split():
            yield from ((name, f"{header}.h"), (f"std::{name}", f"c{header}"))
    for header, names in _C_ONLY_NAMES.items():
        yield from ((name, f"{header}.h") for name in names.split())


def _headers_by_name() -> dict[str, tuple[str, ...]]:
    """Return each name's own headers, followed by the headers that must include one of them."""
    table: dict[str, list[str]] = defaultdict(list)
    for name, header in _names_and_headers():
        table[name].append(header)
    includers: dict[str, list[str]] = defaultdict(list)
    for header, included in _IMPLIED_INCLUDES.items():
        for other in included.split():
            includers[other].append(header)
    for headers in table.values():
        for header in headers:
            headers += [other for other in includers[header] if other not in headers]
    return {name: tuple(headers) for name, headers in table.items()}


STANDARD_NAMES = _headers_by_name()
"""Each name with the headers that declare it, the usual one first."""
STANDARD_WORDS = frozenset(map(unqualified, STANDARD_NAMES))


def standard_headers_of(name: str) -> tuple[str, ...]:
    """Return the headers that declare a name such as `std::vector`. Empty for an unknown name."""
    return STANDARD_NAMES.get(name, ())
