// What all commands have in common. Each has a request, `options_of(request)`, which is its table
// of options, and `run(request, host)`, which reads, works and writes, and throws InputError.
#pragma once

#include <atomic>
#include <filesystem>

#include "base/communicator.h"
#include "jobs/option.h"
#include "jobs/progress.h"

namespace covey::jobs {

struct Request {
  int threads = 0;
  std::filesystem::path out;
};

Options common_options(Request& request);

// What the front lends a command while it runs.
struct Host {
  ProgressBoard& progress;
  const std::atomic<bool>* interrupt = nullptr;
  MessageLog on_message{};  // In place of a file of messages.
  Link* link = nullptr;     // To the other ranks, if any.

  bool leads() const { return link == nullptr || link->rank() == 0; }
  bool has_ranks() const { return link != nullptr && link->size() > 1; }
  bool interrupted() const { return interrupt != nullptr && *interrupt; }
};

}  // namespace covey::jobs
