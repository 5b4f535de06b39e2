#include "page/folder_record.h"

#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

namespace covey::report {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

bool is_plain_file(const fs::path& file) {
  std::error_code error;
  return fs::is_regular_file(fs::symlink_status(file, error));
}

// Not an object if it is missing or no JSON.
Json read_json(const fs::path& file) {
  if (!is_plain_file(file)) return {};
  std::ifstream stream(file);
  return Json::parse(stream, nullptr, /*allow_exceptions=*/false);
}

bool has_fingerprint(const fs::path& file, const Fingerprint& expected) {
  if (std::error_code error; fs::file_size(file, error) != expected.size) return false;
  std::ifstream stream(file, std::ios::binary);
  std::string block(std::size_t{1} << 16, '\0');
  Fingerprint found;
  while (stream.read(block.data(), std::ssize(block)) || stream.gcount() > 0)
    found.add({block.data(), static_cast<std::size_t>(stream.gcount())});
  return found == expected;
}

FolderRecord from_record(const Json& json) {
  try {
    FolderRecord record{json.at("command")};
    for (const Json& file : json.at("files")) {
      const std::string name = file.at("name");
      if (fs::path(name).has_parent_path()) return {};
      record.files.push_back({name, Fingerprint{file.at("bytes"), file.at("crc32")}});
    }
    return record;
  } catch (const Json::exception&) {
    return {};
  }
}

bool starts_with(const fs::path& file, std::string_view start) {
  std::string found(start.size(), '\0');
  if (is_plain_file(file)) std::ifstream(file).read(found.data(), std::ssize(found));
  return found == start;
}

// A folder from before there were records: its summary shows the command, and each file's first
// bytes that the command wrote it. This list is closed.
FolderRecord from_summary(const fs::path& folder) {
  const Json summary = read_json(folder / "summary.json");
  FolderRecord record{"", {{"summary.json"}}};
  const auto is = [&](const char* command, const char* key, const char* other) {
    record.command = command;
    return summary.contains(key) && summary.contains(other);
  };
  const auto add = [&](const char* name, std::string_view start) {
    if (starts_with(folder / name, start)) record.files.push_back({name});
  };
  add("report.html", "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta http");
  if (is("solve", "stopped_by", "objective")) {
    if (!summary["objective"].is_null()) add("plan.csv", "agent,variable,value\n");
    add("multipliers.csv", "row,price\n");
    add("rounds.csv", "round,objective,bound\n");
  } else if (is("track", "seconds_per_step", "regret_bound")) {
    add("trajectory.csv", "step,agent,");
    add("errors.csv", "step,relative_error,regret\n");
    add("learned.csv", "agent,component,value,learned,truth\n");
  } else if (is("charge plan", "cars", "certificate")) {
    add("schedule.csv", "car,user,slot,time,energy_kwh\n");
    add("deadlines.csv", "car,user,arrival,energy_kwh,");
    // A copy made with out/* lacks the record, and its accounts must go on.
    add("accounts.json", "{\"format\":");
    for (const char* name : {"ocpp-1.6.json", "ocpp-2.0.1.json"}) add(name, "[\n");
    add("load.csv", "slot,time,load_kw,price");
    add("skipped.csv", "place,reason\n");
  } else if (is("charge backtest", "policies", "certificate")) {
    add("replay.csv", "user,arrival,departure,energy_kwh,first_plan,");
    add("replay_load.csv", "slot,time,load_kw,price");
    add("skipped.csv", "place,reason\n");
  } else if (!is("samples", "samples_per_agent", "comparison") &&
             !is("certify", "objective", "certificate")) {
    return {};
  }
  return record;
}

}  // namespace

void Fingerprint::add(std::string_view bytes) {
  if (bytes.empty()) return;  // zlib would start anew.
  size += bytes.size();
  crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

FolderRecord FolderRecord::of(const fs::path& folder) {
  FolderRecord record = from_record(read_json(folder / kName));
  if (record.command.empty()) record = from_summary(folder);
  std::erase_if(record.files, [&](const File& file) {
    return !is_plain_file(folder / file.name) ||
           (file.fingerprint && !has_fingerprint(folder / file.name, *file.fingerprint));
  });
  return record;
}

const FolderRecord::File* FolderRecord::find(std::string_view name) const {
  const auto found = std::ranges::find(files, name, &File::name);
  return found == files.end() ? nullptr : &*found;
}

std::string FolderRecord::to_json() const {
  Json listed = Json::array();
  for (const auto& [name, fingerprint] : files) {
    if (fingerprint)
      listed.push_back({{"name", name}, {"bytes", fingerprint->size}, {"crc32", fingerprint->crc}});
  }
  return Json{{"command", command}, {"files", listed}}.dump(1) + '\n';
}

}  // namespace covey::report
