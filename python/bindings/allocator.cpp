// mimalloc for this module alone: a large fleet takes a quarter longer with the C library's malloc.
//
// The host's allocator is untouched, as the linker keeps these functions to the module. Another
// library's blocks may be freed here. Ours must never be freed there, which is why the module has
// its own copy of the standard library, and why covey hands no container over to HiGHS.
// tests/test_python_host.py watches the functions that could take one.
#include <mimalloc.h>
#include <pthread.h>

#include <cstdlib>
#include <new>

namespace {

// A thread that did not survive the fork may have held one of mimalloc's locks.
bool forked = false;

[[gnu::constructor]] void watch_forks() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

}  // namespace

void* operator new(std::size_t size) {
  if (void* const block = forked ? std::malloc(size > 0 ? size : 1) : mi_malloc(size)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
  if (!mi_is_in_heap_region(block)) {
    std::free(block);
  } else if (!forked) {
    mi_free(block);
  }
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto step = static_cast<std::size_t>(alignment);
  if (void* const block = forked ? std::aligned_alloc(step, size + step - size % step)
                                 : mi_malloc_aligned(size, step))
    return block;
  throw std::bad_alloc();
}

void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  operator delete(block);
}
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  operator delete(block);
}
