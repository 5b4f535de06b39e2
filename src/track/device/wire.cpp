#include "track/device/wire.h"

#include <algorithm>
#include <cmath>

#include "base/archive.h"

namespace covey::device {
namespace {

constexpr std::array<std::uint8_t, 3> kMagic{'c', 'v', 'y'};
constexpr std::uint8_t kFormat = 1;
constexpr std::size_t kStart = 4;
constexpr std::size_t kHeader = 32;
constexpr std::size_t kChecksum = 8;

void keep_body(Archive& archive, Message& message) {
  archive("identity", message.identity)("sender", message.sender)("receiver", message.receiver);
  archive("round", message.round)("weight", message.weight);
  archive.fixed("values", std::span(message.values));
}

}  // namespace

Bytes encode(Message message) {
  Archive out;
  keep_body(out.put("magic", kMagic).put("version", kFormat), message);
  return std::move(out.put("checksum", checksum(out.bytes())).bytes());
}

Receipt::Verdict decode(std::span<const std::uint8_t> bytes, Message& message) {
  using enum Receipt::Verdict;
  if (bytes.size() < kStart + kChecksum) return kDamaged;
  const auto body = bytes.first(bytes.size() - kChecksum);
  if (!std::ranges::equal(body.first(kMagic.size()), kMagic) ||
      unpack<std::uint64_t>(bytes.last(kChecksum)) != checksum(body)) {
    return kDamaged;
  }
  if (body[kMagic.size()] != kFormat) return kVersion;
  if (body.size() < kHeader || body.size() % sizeof(double) != 0) return kDamaged;
  Message read{.values = std::vector<double>((body.size() - kHeader) / sizeof(double))};
  Archive in(body.subspan(kStart));
  keep_body(in, read);
  // Numbers that could overflow a flow would poison it for good.
  const auto sane = [](double value) { return std::abs(value) < 1e300; };
  if (read.sender < 0 || read.round < 0 || !(read.weight >= 0 && read.weight <= 1) ||
      !std::ranges::all_of(read.values, sane)) {
    return kDamaged;
  }
  message = std::move(read);
  return kAccepted;
}

}  // namespace covey::device
