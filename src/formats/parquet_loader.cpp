// Stands in for parquet.cpp in the programs. Loading Arrow takes longer than a small problem does,
// so they load it, with the module covey_parquet, only once they meet a Parquet file.
#include <dlfcn.h>

#include "base/fail.h"
#include "formats/parquet.h"

covey::Table covey::io::read_parquet(const std::filesystem::path& file) {
  using Read = void (*)(const std::filesystem::path&, Table&);
  static const auto read = [&] {
    const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    void* const module = dlopen((folder / COVEY_PARQUET_MODULE).c_str(), RTLD_LAZY);
    void* const entry = module ? dlsym(module, "covey_read_parquet") : nullptr;
    if (!entry) {
      fail(file.string(), "the Parquet reader cannot be loaded ({}). Install covey again.",
           dlerror());  // NOLINT(concurrency-mt-unsafe): each thread has its own.
    }
    return reinterpret_cast<Read>(entry);
  }();
  Table table;
  read(file, table);
  return table;
}
