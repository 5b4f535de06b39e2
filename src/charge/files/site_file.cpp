#include "charge/files/site_file.h"

#include <algorithm>

#include "formats/settings_file.h"

namespace covey::charging {
namespace {

using io::Setting;

double kilowatts(const Setting& setting) {
  if (!setting) return kInfinity;
  if (!(setting.number() > 0)) fail(setting.place(), "give {} in kW, above 0.", setting.key());
  return setting.number();
}

// −1 if the setting is absent. A circuit is listed before those that it feeds.
int circuit_named(const Setting& setting, const Site& site) {
  if (!setting) return -1;
  std::vector<std::string> names;
  names.reserve(site.circuits.size());
  for (const Circuit& circuit : site.circuits) names.push_back(circuit.name);
  const auto found = std::ranges::find(names, setting.text());
  if (found == names.end()) {
    fail(setting.place(), "no circuit above is named {}. {}", quote(setting.text()),
         suggest(setting.text(), names));
  }
  return static_cast<int>(found - names.begin());
}

// The keys that the site has for all its chargers, and each charger for itself.
void read_kind(const Setting& table, Charger& charger) {
  if (table["power"]) charger.power_kw = kilowatts(table["power"]);
  table["min_power"].read(charger.min_power_kw);
  table["capped"].read(charger.capped);
  if (table["phase"]) charger.phase = static_cast<int>(table["phase"].integer(1, 3));
}

}  // namespace

SiteFile read_site(const std::filesystem::path& file) {
  const io::SettingsFile settings(file);
  const Setting root = settings.root();
  root.allow({"limit", "phase_limit", "power", "min_power", "capped", "phase", "load", "solar",
              "export_price", "demand_charge", "circuits", "chargers"});
  SiteFile result;
  Site& site = result.site;
  if (root["limit"].is_text()) {
    result.limits = root["limit"].path();
  } else {
    site.limit_kw = kilowatts(root["limit"]);
  }
  site.phase_limit_kw = kilowatts(root["phase_limit"]);
  if (root["load"]) result.load = root["load"].path();
  if (root["solar"]) result.solar = root["solar"].path();
  root["export_price"].read(site.export_per_mwh);
  root["demand_charge"].read(site.demand_charge);
  read_kind(root, site.usual);
  for (const Setting& entry : root["circuits"].entries()) {
    entry.allow({"limit", "phase_limit", "within"});
    site.circuits.push_back({entry.key(), kilowatts(entry["limit"]),
                             kilowatts(entry["phase_limit"]),
                             circuit_named(entry["within"], site)});
  }
  for (const Setting& entry : root["chargers"].entries()) {
    entry.allow({"circuit", "phase", "power", "min_power", "capped", "connector"});
    Charger& charger = site.chargers.emplace_back(site.usual);
    charger.name = entry.key();
    charger.power_kw.reset();  // The usual rating is the options' to settle.
    charger.circuit = circuit_named(entry["circuit"], site);
    read_kind(entry, charger);
    entry["connector"].read(charger.connector);
  }
  return result;
}

}  // namespace covey::charging
