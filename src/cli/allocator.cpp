// A fleet is millions of small allocations, which mimalloc serves faster and in huge pages.
// Its own operator new would abort where memory runs out.
#include <mimalloc.h>

#include <new>

void* operator new(std::size_t size) {
  if (void* const block = mi_malloc(size)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept { mi_free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { mi_free(block); }

void* operator new(std::size_t size, std::align_val_t alignment) {
  if (void* const block = mi_malloc_aligned(size, static_cast<std::size_t>(alignment)))
    return block;
  throw std::bad_alloc();
}

void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { mi_free(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  mi_free(block);
}
