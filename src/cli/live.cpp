#include "cli/live.h"

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>
#include <ostream>

#include "base/fail.h"
#include "base/text.h"
#include "track/files/history_file.h"

namespace covey::cli {
namespace {

using Json = nlohmann::ordered_json;

void send(std::ostream& out, const Json& line) {
  out << line.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n' << std::flush;
}

Json describe(const Tracker& tracker, int agents) {
  Json decisions = Json::array();
  for (int agent = 0; agent < agents; ++agent) decisions.push_back(tracker.decision(agent));
  Json questions = Json::array();
  for (const auto& [agent, number, decision, aggregate] : tracker.questions()) {
    questions.push_back({{"agent", agent},
                         {"step", tracker.step()},
                         {"question", number},
                         {"decision", decision},
                         {"aggregate", aggregate}});
  }
  return {{"step", tracker.step()},
          {"decisions", std::move(decisions)},
          {"questions", std::move(questions)}};
}

void allow(const Json& object, std::string_view what, const std::vector<std::string>& keys) {
  if (!object.is_object()) fail("", "{} is not a JSON object. Write it in braces.", what);
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::count(keys, key) == 0)
      fail("", "unknown key {} in {}. {}", quote(key), what, suggest(key, keys));
  }
}

int whole(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_number_integer() || *found < 0 || *found > INT32_MAX) {
    fail("", "a rating has no valid \"{}\". Give a whole number from 0.", key);
  }
  return found->get<int>();
}

// Empty for silence.
std::optional<Rating> read_rating(const Json& item, const Tracker& tracker) {
  // A question may come back whole, with its value added.
  allow(item, "a rating", {"agent", "step", "question", "value", "felt", "decision", "aggregate"});
  Rating rating{whole(item, "agent"), whole(item, "step")};
  if (item.contains("question")) rating.question = whole(item, "question");
  const Json value = item.value("value", Json());
  if (value.is_null()) return std::nullopt;
  const bool votes = tracker.learner(rating.agent) == Learner::kVotes;
  const auto vote =
      votes && value.is_string() ? io::parse_vote(value.get<std::string>()) : std::nullopt;
  if (!vote && !value.is_number())
    fail("", "a rating's value is not a number, or a voter's more, fine or less. Correct it.");
  rating.value = vote ? *vote : value.get<double>();
  const auto number = [](const Json& given) {
    if (!given.is_number())
      fail("", R"(a rating's "felt" or "decision" is not a number. Correct it.)");
    return given.get<double>();
  };
  if (const Json felt = item.value("felt", Json()); !felt.is_null()) rating.felt = number(felt);
  for (const Json& component : item.value("decision", Json()))
    rating.decision.push_back(number(component));
  tracker.check(rating);
  return rating;
}

// One person's bad rating must not hold up everybody's step, so it is only noted.
std::vector<Rating> read_ratings(const Json& list, const Tracker& tracker, Json& rejected) {
  if (!list.is_array()) fail("", "\"ratings\" is not a list. Write it in square brackets.");
  std::vector<Rating> ratings;
  for (std::size_t k = 0; k < list.size(); ++k) {
    try {
      if (const std::optional<Rating> rating = read_rating(list[k], tracker))
        ratings.push_back(*rating);
    } catch (const InputError& error) {
      rejected.push_back({{"rating", k}, {"error", error.what()}});
    }
  }
  return ratings;
}

void read_values(const Json& object, std::optional<int> agent,
                 std::vector<ParameterValue>& values) {
  if (!object.is_object())
    fail("", "parameters are not a JSON object. Write them as {{\"name\": value}}.");
  for (const auto& [name, value] : object.items()) {
    const Json parts = value.is_array() ? value : Json::array({value});
    if (parts.empty()) fail("", "the parameter {} is an empty list. Give its values.", quote(name));
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (!parts[k].is_number())
        fail("", "the parameter {} is not a number. Correct it.", quote(name));
      values.push_back({parts.size() > 1 ? fmt::format("{}[{}]", name, k) : name, agent,
                        parts[k].get<double>()});
    }
  }
}

void take_line(Tracker& tracker, const std::string& text, Json& rejected) {
  const auto shallow = [](int depth, auto, auto&) {
    constexpr int kDeepest = 8;  // More than the protocol needs.
    if (depth > kDeepest)
      fail("", "the line is nested too deep. Check that it is this protocol's.");
    return true;
  };
  const Json line = Json::parse(text, shallow, false);
  if (line.is_discarded())
    fail("", "this is not JSON. Send one object a line; {{}} takes a step with no news.");
  allow(line, "the line", {"ratings", "parameters", "agents"});
  std::vector<ParameterValue> values;
  read_values(line.value("parameters", Json::object()), std::nullopt, values);
  const Json agents = line.value("agents", Json::object());
  for (const auto& [number, own] : agents.items()) {
    if (!agents.is_object() || number.empty() ||
        number.size() > std::numeric_limits<int>::digits10 ||
        !std::ranges::all_of(number, is_digit)) {
      fail("", R"("agents" is not keyed by their numbers. Write {{"3": {{"name": value}}}}.)");
    }
    read_values(own, std::stoi(number), values);
  }
  tracker.advance(read_ratings(line.value("ratings", Json::array()), tracker, rejected), values);
}

}  // namespace

TrackSummary run_live(Tracker& tracker, std::istream& in, std::ostream& out,
                      const std::atomic<bool>* interrupt) {
  const int agents = tracker.summary().agents;
  send(out, describe(tracker, agents));
  std::string text;
  for (int number = 1; tracker.running() && !*interrupt && std::getline(in, text); ++number) {
    if (trim(text).empty()) continue;
    Json rejected = Json::array();
    const int before = tracker.step();
    try {
      take_line(tracker, text, rejected);
    } catch (const InputError& error) {
      if (tracker.step() != before) throw;  // The problem is at fault, not the line.
      send(out, {{"error", error.what()}, {"line", number}});
      continue;
    }
    if (!tracker.running() && tracker.summary().status == TrackStatus::kDiverged) break;
    Json state = describe(tracker, agents);
    if (!rejected.empty()) state["rejected"] = std::move(rejected);
    send(out, state);
  }
  TrackSummary summary = tracker.summary();
  if (*interrupt && summary.status == TrackStatus::kCompleted)
    summary.status = TrackStatus::kInterrupted;
  return summary;
}

}  // namespace covey::cli
