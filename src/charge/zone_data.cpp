// Compiled into the programs and the Python module. Left alone, libstdc++ looks for its time zones
// beside whichever file it was linked into, and so the two could read different editions.
#include <array>
#include <cstdlib>
#include <filesystem>

// NOLINTNEXTLINE(bugprone-reserved-identifier): libstdc++ documents this hook.
namespace __gnu_cxx {

// The first of these that has the data; with none, libstdc++ takes its built-in copy.
const char* zoneinfo_dir_override() {
  const std::array<const char*, 3> folders{std::getenv("TZDIR"), COVEY_ZONEINFO,
                                           "/usr/share/zoneinfo"};
  for (const char* const folder : folders) {
    std::error_code error;
    if (folder != nullptr && exists(std::filesystem::path(folder) / "tzdata.zi", error))
      return folder;
  }
  return nullptr;
}

}  // namespace __gnu_cxx
