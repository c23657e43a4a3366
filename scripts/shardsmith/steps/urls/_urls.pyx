# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Hashes the entries of block lists, and looks URLs up among them. urls.h does the work on each."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memchr


cdef extern from "urls.h":
    ctypedef const uint8_t *Position
    ctypedef struct Span:
        Position start, stop
    ctypedef struct Url:
        Span host, path
    Url parsed(Position start, Position stop)
    bint is_ascii(Span span)
    uint64_t entry_hash(Url url)
    bint is_listed(Url url, const uint64_t *hashes, int64_t count)
    Span next_word(Position start, Position stop)
    bint is_ip_address(Span word)
    Span without_marks(Span word)
    bint is_host(Span host)
    bint hides_element(Span word)


cdef bytes in_punycode(Span *host):
    """Point a host that is not ASCII at its ASCII form, which lasts for as long as the returned bytes are kept."""
    cdef bytes name = (<const char *>host.start)[: host.stop - host.start]
    try:
        name = name.decode().encode("idna")
    except UnicodeError:
        pass  # It is no valid name, and is compared as it is.
    host.start = <Position><const char *>name
    host.stop = host.start + len(name)
    return name


def hash_entries(bytes lines, uint64_t[::1] hashes):
    """Fill in the hashes of a list's entries. There must be room for one in every two bytes, and one more.

    Returns their count, the count of lines that are no entries, and the byte at which the first of those starts.
    """
    cdef Position base = <Position><const char *>lines, start = base, end = base + len(lines), stop
    cdef Py_ssize_t count = 0, bad_lines = 0, first_bad = 0
    cdef Span word, following
    cdef Url url
    cdef bint is_hosts_line
    while start < end:
        stop = <Position>memchr(start, b"\n", end - start)
        stop = stop if stop else end
        word = next_word(start, stop)
        following = next_word(word.stop, stop)
        is_hosts_line = following.start < following.stop and is_ip_address(word)
        if is_hosts_line:
            word = following
        while word.start < word.stop and word.start[0] not in b"!;":
            following = next_word(word.stop, stop)
            word = without_marks(word)
            url = parsed(word.start, word.stop)
            if not is_hosts_line and following.start < following.stop:
                if url.path.start == url.path.stop:
                    url.host.stop = url.host.start
                else:  # It is a URL with spaces in it.
                    while following.start < following.stop:
                        word.stop = following.stop
                        following = next_word(word.stop, stop)
                    url = parsed(word.start, word.stop)
            if not is_host(url.host) or hides_element(word):
                first_bad = first_bad if bad_lines else start - base
                bad_lines += 1
                break
            # A hosts file also has names such as "localhost" and "local", which are no top-level domains to block.
            if not is_hosts_line or memchr(word.start, b".", word.stop - word.start):
                name = None if is_ascii(url.host) else in_punycode(&url.host)
                hashes[count] = entry_hash(url)
                count += 1
            word = following
        start = stop + 1
    return count, bad_lines, first_bad


def look_up(const uint8_t[::1] content, const int64_t[::1] offsets, const uint64_t[::1] hashes, uint8_t[::1] listed):
    """Set `listed` for each URL that the sorted hashes of the entries block."""
    cdef Py_ssize_t row
    cdef Url url
    for row in range(listed.shape[0]):
        if offsets[row] < offsets[row + 1]:
            url = parsed(&content[offsets[row]], &content[0] + offsets[row + 1])
            name = None if is_ascii(url.host) else in_punycode(&url.host)
            listed[row] = is_listed(url, &hashes[0], hashes.shape[0])
