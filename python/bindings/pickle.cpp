#include <boost/pfr/core.hpp>
#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>

#include "base/fail.h"
#include "held.h"

namespace covey::python {
namespace {

constexpr std::string_view kVersion = "covey " COVEY_VERSION "\n";

template <class Value, template <class...> class Template>
constexpr bool kIs = false;
template <class... Parts, template <class...> class Template>
constexpr bool kIs<Template<Parts...>, Template> = true;

struct Writer {
  void raw(const void* data, std::size_t size) {
    bytes.append(static_cast<const char*>(data), size);
  }
  template <class List>
  void length(const List& list) {
    const std::size_t size = list.size();
    raw(&size, sizeof size);
  }
  std::string bytes{kVersion};
};

struct Reader {
  void need(std::size_t size) const {
    if (size > rest.size()) fail("", "this pickle is cut short or damaged. Make it again.");
  }
  void raw(void* data, std::size_t size) {
    need(size);
    if (size > 0) std::memcpy(data, rest.data(), size);
    rest.remove_prefix(size);
  }
  template <class List>
  void length(List& list) {
    std::size_t size = 0;
    raw(&size, sizeof size);
    need(size);
    list.resize(size);
  }
  std::string_view rest;
};

// Only a struct without a base shows its fields by itself.
auto own_fields(auto& s) {
  if constexpr (requires { s.load_kw; }) {
    return std::tie(s.status, s.start, s.cars, s.load_kw, s.prices, s.priced_slots, s.energy_kwh,
                    s.shortfall_kwh, s.cost_at_once, s.expected_misses, s.likely_misses,
                    s.last_plan);
  } else {
    return std::tie(s.interrupted, s.stays, s.unplanned, s.unpriced, s.missed, s.day, s.night,
                    s.planned, s.on_arrival, s.earliest_deadline, s.from_arrival, s.saving);
  }
}

// Whether the struct has room for its base, these fields and one more.
template <class Value, class... Fields>
constexpr bool has_more(const std::tuple<Fields&...>* /*fields*/) {
  static_assert(
      requires { Value{charging::Summary{}, std::declval<Fields&>()...}; },
      "List the fields in own_fields as they are declared.");
  return requires { Value{charging::Summary{}, std::declval<Fields&>()..., {}}; };
}

template <class Archive, class Held>
void pass(Archive& archive, Held& value) {
  using Value = std::remove_const_t<Held>;
  constexpr bool kReads = std::is_same_v<Archive, Reader>;
  if constexpr (std::is_arithmetic_v<Value> || std::is_enum_v<Value>) {
    archive.raw(&value, sizeof value);
  } else if constexpr (std::is_same_v<Value, std::string> ||
                       std::is_same_v<Value, std::vector<double>>) {
    archive.length(value);
    archive.raw(value.data(), value.size() * sizeof value[0]);
  } else if constexpr (kIs<Value, std::vector>) {
    archive.length(value);
    for (auto& item : value) pass(archive, item);
  } else if constexpr (kIs<Value, std::optional>) {
    bool present = value.has_value();
    pass(archive, present);
    if constexpr (kReads) value = present ? Value(std::in_place) : Value();
    if (value) pass(archive, *value);
  } else if constexpr (std::is_same_v<Value, std::filesystem::path>) {
    std::string text = value.string();
    pass(archive, text);
    if constexpr (kReads) value = text;
  } else if constexpr (std::is_same_v<Value, charging::PlanSummary> ||
                       std::is_same_v<Value, charging::BacktestSummary>) {
    pass(archive,
         static_cast<std::conditional_t<kReads, charging::Summary, const charging::Summary>&>(
             value));
    using Fields = decltype(own_fields(value));
    static_assert(!has_more<Value>(static_cast<Fields*>(nullptr)),
                  "Add the new field to own_fields.");
    std::apply([&](auto&... field) { (pass(archive, field), ...); }, own_fields(value));
  } else if constexpr (!std::is_pointer_v<Value> && !kIs<Value, std::function>) {
    boost::pfr::for_each_field(value, [&](auto& field) { pass(archive, field); });
  }
}

}  // namespace

template <class Value>
std::string dump(const Value& value) {
  Writer writer;
  pass(writer, value);
  return std::move(writer.bytes);
}

template <class Value>
Value load(std::string_view bytes) {
  if (!bytes.starts_with(kVersion))
    fail("", "this pickle is from another version of covey. Make it again with " COVEY_VERSION ".");
  Reader reader{bytes.substr(kVersion.size())};
  Value value{};
  pass(reader, value);
  return value;
}

#define COVEY_PICKLES(Value)               \
  template std::string dump(const Value&); \
  template Value load(std::string_view)

COVEY_PICKLES(Agents);
COVEY_PICKLES(FleetInput);
COVEY_PICKLES(SolveSummary);
COVEY_PICKLES(CertifySummary);
COVEY_PICKLES(SamplesSummary);
COVEY_PICKLES(TrackingInput);
COVEY_PICKLES(TrackSummary);
COVEY_PICKLES(Trail);
COVEY_PICKLES(charging::PlanSummary);
COVEY_PICKLES(charging::BacktestSummary);

}  // namespace covey::python
