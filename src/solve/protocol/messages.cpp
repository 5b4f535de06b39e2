#include "solve/protocol/messages.h"

#include <unordered_map>

namespace covey::fleet {

std::vector<int> find_kinds(std::span<const Profile> profiles) {
  std::vector<int> kinds(profiles.size());
  std::unordered_map<std::uint64_t, int> firsts(profiles.size());
  for (int agent = 0; agent < std::ssize(profiles); ++agent) {
    const std::uint64_t fingerprint = profiles[agent].fingerprint;
    kinds[agent] = fingerprint == 0 ? agent : firsts.try_emplace(fingerprint, agent).first->second;
  }
  return kinds;
}

}  // namespace covey::fleet
