// The parts of covey._core, the private module behind the Python package.
#pragma once

#include <algorithm>
#include <optional>

#include "covey/report.h"
#include "held.h"
#include "host.h"
#include "request.h"

namespace covey::python {

void bind_fleets(nb::module_& module);
void bind_models(nb::module_& module);
void bind_solve(nb::module_& module);
void bind_solver(nb::module_& module);
void bind_certify(nb::module_& module);
void bind_tracking(nb::module_& module);
void bind_live(nb::module_& module);
void bind_charge(nb::module_& module);

// From a table or from an array for each agent. Absent for None, and for a path.
std::optional<Plan> plan_of(const Given& given, const Fleet& fleet);

// A class that Python only holds, and can pickle.
template <class Value>
nb::class_<Value> bind_held(nb::module_& module, const char* name) {
  return nb::class_<Value>(module, name)
      .def("__reduce__",
           [](const Value& value) {
             const std::string bytes = dump(value);
             return nb::make_tuple(nb::module_::import_("copyreg").attr("__newobj__"),
                                   nb::make_tuple(nb::type<Value>()),
                                   nb::bytes(bytes.data(), bytes.size()));
           })
      .def("__setstate__", [](Value& value, const nb::bytes& bytes) {
        new (&value) Value(load<Value>({bytes.c_str(), bytes.size()}));
      });
}

template <class Summary>
nb::class_<Summary> bind_summary(nb::module_& module, const char* name) {
  return bind_held<Summary>(module, name)
      .def("usable", [](const Summary& summary) { return summary.usable(); })
      .def("json", [](const Summary& summary) { return to_str(to_json(summary)); })
      .def("text", [](const Summary& summary) { return to_str(to_text(summary)); });
}

// One that is written with nothing but itself.
template <class Summary, class Folder>
nb::class_<Summary> bind_plain_summary(nb::module_& module, const char* name) {
  return bind_summary<Summary>(module, name)
      .def("html", [](const Summary& summary) { return to_str(to_html(summary)); })
      .def("write", [](const Summary& summary, nb::handle out, nb::handle files) {
        std::vector<std::filesystem::path> inputs;
        for (const Given& file : Given(files, "").items()) inputs.push_back(file.path());
        const std::filesystem::path folder = Given(out, "folder").path();
        if constexpr (std::is_same_v<Folder, ResultFolder>) {
          Folder(folder, ResultFolder::Job::kSummaryOnly, inputs).write(summary);
        } else {
          Folder(folder, inputs).write(summary);
        }
      });
}

// So that no result replaces an input even after the process has changed its folder.
inline void make_absolute(std::vector<std::filesystem::path>& files) {
  const std::filesystem::path here = std::filesystem::current_path();
  for (std::filesystem::path& file : files) file = here / file;
}

}  // namespace covey::python
