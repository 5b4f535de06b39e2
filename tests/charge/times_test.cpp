#include "formats/times.h"

#include "charge/clock.h"
#include "support.h"

namespace covey::test {
namespace {

using namespace charging;

constexpr Time kMonday = 1736121600;  // 2025-01-06T00:00

Time wall(std::string_view text) { return io::parse_time(text).value_or(io::Stamp{-1}).wall; }

std::string reread(std::string_view text, std::optional<bool> day_first = {}) {
  const std::optional<io::Stamp> stamp = io::parse_time(text, day_first);
  return stamp ? io::to_text(*stamp) : "none";
}

TEST_CASE("Times are read in their usual spellings") {
  CHECK(wall("2025-01-06T00:00") == kMonday);
  for (const auto* text :
       {"2019-12-31T23:00", "2019-12-31 23:00:00", "2019-12-31 23:00:00.000", "2019/12/31 23:00",
        "31.12.2019 23:00", "31.12.2019, 23.00", "31/12/19 23:00", "31-12-2019 23:00",
        "12/31/2019 11:00 PM", "12/31/2019 11:00:00\u202fpm", "31-Dec-2019 23:00",
        "Dec 31, 2019 11 PM", "Tuesday, 31 December 2019 23:00", "20191231T230000"}) {
    CAPTURE(text);
    CHECK(reread(text) == "2019-12-31T23:00");
  }
  CHECK(reread("2019-12-31T23:00:07Z") == "2019-12-31T23:00:07+00:00");
  CHECK(reread("2019-12-31 23:00 UTC") == "2019-12-31T23:00+00:00");
  CHECK(reread("2019-12-31 23:00:00-0330") == "2019-12-31T23:00-03:30");
  CHECK(reread("2019-12-31 23:00+01") == "2019-12-31T23:00+01:00");
  CHECK(reread("12/31/2019 12:05 AM") == "2019-12-31T00:05");
  CHECK(reread("12/31/2019 12:05 PM") == "2019-12-31T12:05");
  CHECK(reread("2019-12-31 24:00") == "2020-01-01T00:00");
  CHECK(reread("1/2/2024 6:00", true) == "2024-02-01T06:00");
  CHECK(reread("1/2/2024 6:00", false) == "2024-01-02T06:00");
  for (const auto* text : {"", "soon", "1/2/2024 6:00", "2019-02-29 06:00", "2019-12-31 25:00",
                           "2019-12-31 13:00 PM", "2019-12-31 23:60", "19-12-31 23:00", "43830.96",
                           "1577833200", "9999-12-31 00:00", "2019-12-31 23:00 CET", "23:00"}) {
    CAPTURE(text);
    CHECK(reread(text) == "none");
  }
}

TEST_CASE("A whole file decides the order of day and month") {
  const Folder folder;
  const auto first = [&](const std::string& rows, std::optional<bool> day_first = {}) {
    const io::Sheet sheet(folder.write("t.csv", "a,b,n\n" + rows));
    return reread(sheet.text(0, 0), io::find_date_order(sheet, 0, day_first));
  };
  CHECK(first("01/02/2024 06:00,13/02/2024 06:00,1\n") == "2024-02-01T06:00");
  CHECK(first("01/02/2024 06:00,,1\n01/13/2024 06:00,,1\n", true) == "2024-01-02T06:00");
  CHECK(first("01/02/2024 06:00,,1\n", true) == "2024-02-01T06:00");
  CHECK(first("02/02/2024 06:00,,1\n") == "2024-02-02T06:00");
  CHECK_THAT(error_of([&] { first("01/02/2024 06:00,,1\n"); }),
             ContainsSubstring("t.csv:2") && ContainsSubstring("--dates"));
  CHECK_THAT(error_of([&] { first("13/02/2024 06:00,,1\n02/14/2024 06:00,,1\n"); }),
             ContainsSubstring("t.csv:2") && ContainsSubstring("t.csv:3"));
}

TEST_CASE("A clock skips an hour in spring and repeats one in autumn") {
  const Clock clock = zone_clock("Europe/Oslo");
  CHECK(clock.instant(wall("2025-03-31")) - clock.instant(wall("2025-03-30")) == 23 * kHour);
  CHECK(clock.instant(wall("2025-10-27")) - clock.instant(wall("2025-10-26")) == 25 * kHour);
  CHECK(clock.text(clock.instant(wall("2025-03-30T02:30"))) == "2025-03-30T03:00+02:00");
  CHECK(clock.text(clock.instant(wall("2025-10-26T02:30"))) == "2025-10-26T02:30+02:00");
  CHECK(clock.text(second_instant(clock, wall("2025-10-26T02:30"))) == "2025-10-26T02:30+01:00");
}

}  // namespace
}  // namespace covey::test
