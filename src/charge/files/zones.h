// Time zones as tables name them: "Europe/Oslo", "UTC+1", "PDT" or "CET/CEST".
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "covey/charging.h"

namespace covey::charging {

class Zones {
 public:
  // The site's own abbreviations come first, as several zones share some, such as CST.
  explicit Zones(std::string site) : site_(std::move(site)) {}

  const Clock* find(std::string_view name);  // Null if it is no zone. It lives as long as this.

  // Whether it is a zone wherever it stands. Others may be a number, as −3, or a place, as WEST.
  bool is_surely_one(std::string_view name);

  const Clock* site();  // Null if no zone was given.

  // The part of a header that names a zone, if any. Throws InputError for what is written as one,
  // and is unknown.
  std::string in_header(std::string_view header, std::string_view source);

 private:
  std::optional<Clock> look_up(const std::string& name) const;

  std::string site_;
  std::optional<Clock> site_clock_;
  std::map<std::string, std::optional<Clock>, std::less<>> known_;
};

}  // namespace covey::charging
