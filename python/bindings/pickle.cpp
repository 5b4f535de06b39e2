#include <boost/pfr/core.hpp>
#include <functional>
#include <tuple>
#include <type_traits>

#include "base/archive.h"
#include "base/fail.h"
#include "held.h"

namespace covey::python {
namespace {

constexpr std::string_view kVersion = "covey " COVEY_VERSION "\n";

template <class Value, template <class...> class Template>
constexpr bool kIs = false;
template <class... Parts, template <class...> class Template>
constexpr bool kIs<Template<Parts...>, Template> = true;

// Only a struct without a base shows its fields by itself.
auto own_fields(auto& s) {
  if constexpr (requires { s.load_kw; }) {
    return std::tie(s.status, s.cars, s.load_kw, s.priced_slots, s.energy_kwh, s.shortfall_kwh,
                    s.cost_at_once, s.aim_kw, s.gap, s.last_plan, s.accounts);
  } else {
    return std::tie(s.interrupted, s.stays, s.unplanned, s.unpriced, s.planned, s.on_arrival,
                    s.first_come, s.least_cost, s.least_monthly_peaks_kw);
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

// Every field of a plain struct goes to the archive. A `keep` function would not do: it lists only
// what a message or a checkpoint needs.
template <class Value>
void pass(Archive& archive, Value& value) {
  if constexpr (std::is_arithmetic_v<Value> || std::is_enum_v<Value> ||
                std::is_same_v<Value, std::string> || std::is_same_v<Value, std::vector<double>>) {
    archive("", value);
  } else if constexpr (kIs<Value, std::vector>) {
    std::uint64_t size = value.size();
    archive("", size).expect(size <= archive.rest().size());
    if (archive.reads()) value.resize(size);
    for (auto& item : value) pass(archive, item);
  } else if constexpr (kIs<Value, std::optional>) {
    bool present = value.has_value();
    archive("", present);
    if (archive.reads()) value = present ? Value(std::in_place) : Value();
    if (value) pass(archive, *value);
  } else if constexpr (std::is_same_v<Value, std::filesystem::path>) {
    std::string text = value.string();
    archive("", text);
    if (archive.reads()) value = text;
  } else if constexpr (std::is_same_v<Value, charging::PlanSummary> ||
                       std::is_same_v<Value, charging::BacktestSummary>) {
    pass(archive, static_cast<charging::Summary&>(value));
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
  Archive archive;
  pass(archive, const_cast<Value&>(value));  // Only reading changes it.
  const Bytes& bytes = archive.bytes();
  return std::string(kVersion).append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

template <class Value>
Value load(std::string_view bytes) {
  if (!bytes.starts_with(kVersion))
    fail("", "this pickle is from another version of covey. Make it again with " COVEY_VERSION ".");
  bytes.remove_prefix(kVersion.size());
  Archive archive({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
  Value value{};
  try {
    pass(archive, value);
  } catch (const Malformed&) {
    fail("", "this pickle is cut short or damaged. Make it again.");
  }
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
