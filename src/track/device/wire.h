// A message between devices, as bytes. docs/devices.md gives the layout.
#pragma once

#include <span>
#include <vector>

#include "covey/device.h"

namespace covey::device {

struct Message {
  std::uint64_t identity = 0;
  std::int32_t sender = -1, receiver = -1, round = -1;
  double weight = 0;             // The most that the sender allows on this link.
  std::vector<double> values{};  // As its block composes them.
};

Bytes encode(Message message);
// kAccepted, kDamaged or kVersion.
Receipt::Verdict decode(std::span<const std::uint8_t> bytes, Message& message);

}  // namespace covey::device
