#pragma once

#include <memory>

#include "base/workers.h"

namespace covey {

class Threads final : public Workers {
 public:
  explicit Threads(int count);  // 0: all.
  ~Threads() override;
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  int count() const override;
  void for_each(std::size_t size, const std::function<void(std::size_t, int)>& work) override;

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

}  // namespace covey
