// The libFuzzer program for one target. If its last argument is a folder, the seeds are put there.
#include <cstdint>
#include <filesystem>
#include <fstream>

#include COVEY_FUZZ_HEADER

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path folder = (*arguments)[*count - 1];
  if (!std::filesystem::is_directory(folder)) return 0;
  for (int k = 0; const std::string& seed : covey::fuzz::COVEY_FUZZ_TARGET.seeds())
    std::ofstream(folder / fmt::format("seed-{}", k++), std::ios::binary) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  covey::fuzz::COVEY_FUZZ_TARGET.accepts({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
