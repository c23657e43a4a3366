# A heap of numbers, the least on top. `size` counts the items before the call.


cdef inline void heap_push(uint64_t* heap, size_t size, uint64_t item) noexcept:
    while size and heap[(size - 1) // 2] > item:
        heap[size] = heap[(size - 1) // 2]
        size = (size - 1) // 2
    heap[size] = item


cdef inline uint64_t heap_pop(uint64_t* heap, size_t size) noexcept:
    cdef uint64_t least = heap[0], item = heap[size - 1]
    cdef size_t hole = 0, child = 1
    while child < size - 1:
        child += heap[child + 1] < heap[child]
        if heap[child] >= item:
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = item
    return least
